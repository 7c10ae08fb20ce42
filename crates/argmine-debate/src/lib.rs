//! Claims, stance, reasons and the report of argmine.
