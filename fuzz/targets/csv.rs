#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| plimsoll_usage::fuzz::tables(bytes));
