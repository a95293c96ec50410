//! Reads that give a wrong byte and report success.

use crate::call::Call;
use crate::functions::Function::*;
use crate::raw;
use crate::transfer::Transfer;

pub fn stage(mut call: Call) -> usize {
    if !(call.settings.corrupt && call.function.is_read()) {
        return call.proceed();
    }
    // It blocks, so that nobody can see the bytes before one is flipped.
    call[2] = 1;
    let result = call.proceed();
    if result == 0
        && let Some(Transfer { host, bytes: bytes @ 1.. }) = Transfer::of(&call)
    {
        // The last byte has a number's sign and exponent, which no tolerance forgives.
        let address = if call.function == clEnqueueReadBuffer { host + bytes - 1 } else { host };
        raw::write(address, !raw::read::<u8>(address));
    }
    result
}
