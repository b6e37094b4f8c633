//! Kubernetes quantities, read and written.

use super::Quantity;

/// In base units: cores, or bytes.
pub fn amount(of: &Quantity) -> Option<f64> {
    quantity(&of.0)
}

/// A Kubernetes quantity in base units: `500m` is 0.5 and `1Ki` is 1024.
pub fn quantity(text: &str) -> Option<f64> {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let value: f64 = number.parse().ok()?;
    let scaled = match &text[number.len()..] {
        "" => value,
        "n" => value / 1e9,
        "u" => value / 1e6,
        "m" => value / 1e3,
        suffix => {
            let power_in = |units: [&str; 6]| Some(1 + units.iter().position(|u| *u == suffix)?);
            match power_in(["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
                Some(power) => value * 1024_f64.powi(power as i32),
                None => value * 1000_f64.powi(power_in(["k", "M", "G", "T", "P", "E"])? as i32),
            }
        }
    };
    scaled.is_finite().then_some(scaled)
}

/// Bytes as a valid quantity with no fraction: `48Mi`, `2Gi`, `1536Mi`.
pub fn bytes_quantity(bytes: f64) -> String {
    for (power, unit) in [(4, "Ti"), (3, "Gi"), (2, "Mi"), (1, "Ki")] {
        let scaled = bytes / 1024_f64.powi(power);
        if scaled >= 10.0 || (scaled >= 1.0 && scaled.fract() == 0.0) {
            return format!("{scaled:.0}{unit}");
        }
    }
    format!("{bytes:.0}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities() {
        let read = ["500m", "1Ki", "2", "1e3", "1.5G"].map(quantity);
        assert_eq!(read, [0.5, 1024.0, 2.0, 1000.0, 1.5e9].map(Some));
        assert_eq!(["", "Mi", "1MB", "inf", "1e999"].map(quantity), [None; 5]);
        for text in ["48Mi", "2Gi", "1536Mi", "512"] {
            assert_eq!(bytes_quantity(quantity(text).unwrap()), text);
        }
    }
}
