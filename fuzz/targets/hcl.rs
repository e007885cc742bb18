#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| plimsoll_infra::fuzz::configurations(text));
