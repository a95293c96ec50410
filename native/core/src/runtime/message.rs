//! An error's text, which knows where it quotes terms, so that Erlang and Elixir can each spell them.

use std::fmt;
use std::ops::{Deref, Range};

/// As a string it is spelt for Erlang.
#[derive(Clone, Debug, Default)]
pub struct Message {
    text: String,
    marks: Vec<(Range<usize>, Mark)>,
}

/// What a stretch of a message is, if it is not plain words.
#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    /// An Erlang expression, or `module:function/arity`.
    Code,
    /// The atom of this name.
    Atom(String),
    /// Words that only Elixir's callers get. The stretch is empty.
    Elixir(&'static str),
}

impl Message {
    /// Our own words, in which backticks enclose code. Users' text is added with `then`, and stays text.
    pub fn marked(text: &str) -> Self {
        text.split('`').enumerate().fold(Self::default(), |message, (index, piece)| {
            message.then(if index % 2 == 0 { piece.into() } else { Self::whole(piece.into(), Mark::Code) })
        })
    }

    pub fn atom(name: &str) -> Self {
        let is_bare = name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_' || each == '@');
        let text = if is_bare { name.into() } else { format!("'{}'", name.escape_debug()) };
        Self::whole(text, Mark::Atom(name.into()))
    }

    pub fn for_elixir(words: &'static str) -> Self {
        Self::whole(String::new(), Mark::Elixir(words))
    }

    fn whole(text: String, mark: Mark) -> Self {
        Self { marks: vec![(0..text.len(), mark)], text }
    }

    pub fn then(mut self, rest: impl Into<Self>) -> Self {
        let (rest, shift) = (rest.into(), self.text.len());
        self.text += &rest.text;
        self.marks.extend(rest.marks.into_iter().map(|(at, mark)| (at.start + shift..at.end + shift, mark)));
        self
    }

    /// For where the message goes straight to Elixir. Only a command's outcome does, and that has no code.
    pub fn in_elixir(&self) -> String {
        let spell = |(text, mark): (&str, Option<&Mark>)| match mark {
            Some(Mark::Atom(_)) => format!(":{text}"),
            Some(Mark::Elixir(words)) => (*words).into(),
            _ => text.into(),
        };
        self.parts().into_iter().map(spell).collect()
    }

    /// Whether both languages spell it alike.
    pub fn is_plain(&self) -> bool {
        self.marks.is_empty()
    }

    /// All of the text, in order.
    pub fn parts(&self) -> Vec<(&str, Option<&Mark>)> {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (at, mark) in &self.marks {
            parts.extend([(&self.text[done..at.start], None), (&self.text[at.clone()], Some(mark))]);
            done = at.end;
        }
        parts.push((&self.text[done..], None));
        parts.retain(|(text, mark)| mark.is_some() || !text.is_empty());
        parts
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, marks: Vec::new() }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Deref for Message {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_keep_their_places_and_plain_text_gets_none() {
        let message = Message::from("é `a`: ").then(Message::marked("`b` or ")).then(Message::atom("C d"));
        assert_eq!(&*message, "é `a`: b or 'C d'");
        let atom = Mark::Atom("C d".into());
        let parts = [("é `a`: ", None), ("b", Some(&Mark::Code)), (" or ", None), ("'C d'", Some(&atom))];
        assert_eq!(message.parts(), parts);
    }
}
