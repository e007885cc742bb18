#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| _ = plimsoll_repo::fuzz::repositories(text));
