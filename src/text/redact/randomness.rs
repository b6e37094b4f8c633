//! Tells generated text from words, by which of the two explains its characters better.

/// The bits, as a hex digit, that it takes in program names for a letter (column) to follow another
/// (row). Counted over the identifiers of Java, Python and Rust libraries, as is the next table.
const LETTER_AFTER: [&[u8; 26]; 27] = [
    b"a434975a5c7343c5b342667769", // a
    b"3667388844a28938c5473bca59", // b
    b"3a582aa35d448a28b5735acd6c", // c
    b"3785188939947847b558489a6d", // d
    b"4744666a8ba45395723496746c", // e
    b"3877339c2da49939b4665bbd6d", // f
    b"487919554bb56458b35648ac79", // g
    b"299829aa4d976837c4745bad69", // h
    b"5645555dbb944236b643b6d7d6", // i
    b"2a85289a6c676837c65a478c8c", // j
    b"577618793a95857796465b798b", // k
    b"3885288b2d849937ca5557bd5c", // l
    b"25982a9a4ca75833ca685cbb8c", // m
    b"494335395a678546a84256ac8c", // n
    b"6644a76b7a644255d2554657ab", // o
    b"3a8739a55d83a934a3634aad7d", // p
    b"8b97b9b999b69789b6781b8bbb", // q
    b"3855276b3d775638d544669b5d", // r
    b"5a4837953b667844a8324a7c5d", // s
    b"396828a42da78937d3555a8a4a", // t
    b"6456456c5db44384d343abc7ca", // u
    b"299b1a9a2db98949c999989b9a", // v
    b"397737952ba79447a247ba87db", // w
    b"672745984d886a73d872a9a65a", // x
    b"666757795db44351b633987b96", // y
    b"39791a993ca8883ac8886ccc57", // z
    b"453444654765456484346667a9", // the start of a word
];
const WORD_START: usize = 26;
/// The bits for a lower-case letter, a capital or a digit to follow each pair of those.
const CLASS_AFTER: [[[f32; 3]; 3]; 3] = [
    [[0.3, 2.6, 8.0], [0.1, 3.6, 7.4], [5.9, 2.0, 0.4]],
    [[0.0, 6.1, 8.0], [1.5, 0.7, 4.7], [4.9, 2.7, 0.3]],
    [[0.8, 1.9, 2.5], [0.3, 2.5, 4.7], [4.7, 0.7, 1.6]],
];
/// The letters of an acronym follow few rules.
const ACRONYM_LETTER: f32 = 6.5;
const DIGIT: f32 = 3.3;
/// One of 62 letters and digits.
const RANDOM_CHARACTER: f32 = 5.95;

/// By how many bits a run of ASCII letters and digits is likelier generated than written.
/// Words score below zero, and a generated run about 2.5 a character.
pub(super) fn score(run: &[u8]) -> f32 {
    let class = |byte: u8| match byte {
        b'a'..=b'z' => 0,
        b'A'..=b'Z' => 1,
        _ => 2,
    };
    let letter = |byte: u8| usize::from(byte.to_ascii_lowercase().saturating_sub(b'a')).min(25);
    let mut earlier = 0;
    let as_written = |pair: &[u8]| {
        let after = |row: usize| {
            let digit = char::from(LETTER_AFTER[row][letter(pair[1])]);
            digit.to_digit(16).unwrap_or_default() as f32
        };
        let (from, to) = (class(pair[0]), class(pair[1]));
        CLASS_AFTER[std::mem::replace(&mut earlier, from)][from][to]
            + match (from, to) {
                (_, 2) => DIGIT,
                (0 | 1, 0) => after(letter(pair[0])),
                (1, 1) => after(letter(pair[0])).min(ACRONYM_LETTER),
                _ => after(WORD_START),
            }
    };
    run.windows(2)
        .map(as_written)
        .map(|bits| bits - RANDOM_CHARACTER)
        .sum()
}

/// Whether a value is words alone, such as `jobs:pending`, `stripe-creds` or `DB_PASSWORD`.
pub(super) fn is_words(value: &str) -> bool {
    let is_word = |part: &str| {
        let is_version = part.len() <= 3 && part.starts_with('v');
        let is_letters = part.bytes().all(|byte| byte.is_ascii_alphabetic());
        is_version || is_letters && score(part.as_bytes()) < 8.0
    };
    value.split(['-', '_', '.', ':', '/']).all(is_word)
}
