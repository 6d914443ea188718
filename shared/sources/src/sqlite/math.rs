//! SQLite's mathematical functions. Its usual builds have them, and the bundled one leaves them out.

use std::ffi::{CStr, c_int};

use rusqlite::{Connection, ffi};

struct Function {
    name: &'static CStr,
    arguments: c_int,
    /// NaN becomes NULL.
    compute: fn(f64, f64) -> f64,
}

const ROUNDING: [&CStr; 4] = [c"ceil", c"ceiling", c"floor", c"trunc"];

const fn function(name: &'static CStr, arguments: c_int, compute: fn(f64, f64) -> f64) -> Function {
    Function { name, arguments, compute }
}

static FUNCTIONS: &[Function] = &[
    function(c"acos", 1, |x, _| x.acos()),
    function(c"acosh", 1, |x, _| x.acosh()),
    function(c"asin", 1, |x, _| x.asin()),
    function(c"asinh", 1, |x, _| x.asinh()),
    function(c"atan", 1, |x, _| x.atan()),
    function(c"atan2", 2, f64::atan2),
    function(c"atanh", 1, |x, _| x.atanh()),
    function(c"ceil", 1, |x, _| x.ceil()),
    function(c"ceiling", 1, |x, _| x.ceil()),
    function(c"cos", 1, |x, _| x.cos()),
    function(c"cosh", 1, |x, _| x.cosh()),
    function(c"degrees", 1, |x, _| x.to_degrees()),
    function(c"exp", 1, |x, _| x.exp()),
    function(c"floor", 1, |x, _| x.floor()),
    function(c"ln", 1, |x, _| positive(x).ln()),
    function(c"log", 1, |x, _| positive(x).log10()),
    function(c"log", 2, |base, x| positive(x).ln() / positive(base.ln())),
    function(c"log10", 1, |x, _| positive(x).log10()),
    function(c"log2", 1, |x, _| positive(x).log2()),
    function(c"mod", 2, |x, y| x % y),
    function(c"pi", 0, |_, _| std::f64::consts::PI),
    function(c"pow", 2, f64::powf),
    function(c"power", 2, f64::powf),
    function(c"radians", 1, |x, _| x.to_radians()),
    function(c"sin", 1, |x, _| x.sin()),
    function(c"sinh", 1, |x, _| x.sinh()),
    function(c"sqrt", 1, |x, _| x.sqrt()),
    function(c"tan", 1, |x, _| x.tan()),
    function(c"tanh", 1, |x, _| x.tanh()),
    function(c"trunc", 1, |x, _| x.trunc()),
];

fn positive(number: f64) -> f64 {
    if number > 0.0 { number } else { f64::NAN }
}

pub(super) fn register(connection: &Connection) -> rusqlite::Result<()> {
    let flags = ffi::SQLITE_UTF8 | ffi::SQLITE_DETERMINISTIC | ffi::SQLITE_INNOCUOUS;
    for function in FUNCTIONS {
        let (name, entry) = (function.name.as_ptr(), std::ptr::from_ref(function).cast_mut().cast());
        // SAFETY: the connection is open, and the name and the entry are static. `call` only reads the entry.
        let status = unsafe {
            let database = connection.handle();
            ffi::sqlite3_create_function_v2(
                database,
                name,
                function.arguments,
                flags,
                entry,
                Some(call),
                None,
                None,
                None,
            )
        };
        if status != ffi::SQLITE_OK {
            return Err(rusqlite::Error::SqliteFailure(ffi::Error::new(status), None));
        }
    }
    Ok(())
}

/// Setting no result gives NULL, as an argument that is no number must.
unsafe extern "C" fn call(context: *mut ffi::sqlite3_context, count: c_int, values: *mut *mut ffi::sqlite3_value) {
    // SAFETY: SQLite passes a live context, whose user data `register` set to a `Function`, and `count` live values.
    unsafe {
        let function = &*ffi::sqlite3_user_data(context).cast::<Function>();
        let mut numbers = [0.0; 2];
        for (at, number) in numbers.iter_mut().enumerate().take(count as usize) {
            let value = *values.add(at);
            match ffi::sqlite3_value_numeric_type(value) {
                ffi::SQLITE_INTEGER if ROUNDING.contains(&function.name) => {
                    return ffi::sqlite3_result_int64(context, ffi::sqlite3_value_int64(value));
                }
                ffi::SQLITE_INTEGER | ffi::SQLITE_FLOAT => *number = ffi::sqlite3_value_double(value),
                _ => return,
            }
        }
        ffi::sqlite3_result_double(context, (function.compute)(numbers[0], numbers[1]));
    }
}
