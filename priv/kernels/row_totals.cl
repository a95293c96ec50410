// What each reduction of rows.cl has found for a row.

typedef struct { TOTALS } ocl_totals;
