use annal_log_format::{Value, codec};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::generate::{seeded, value};

pub fn nested(depth: usize) -> Value {
    (1..depth).fold(Value::Null, |inner, _| Value::List(vec![inner]))
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn a_value_survives_its_bytes_a_structure_and_json(value in value()) {
        prop_assert_eq!(&Value::decode(&value.encode())?, &value);
        prop_assert_eq!(&codec::decode::<Value>(&codec::encode(&value))?, &value);
        prop_assert_eq!(&serde_json::from_str::<Value>(&serde_json::to_string(&value)?)?, &value);
    }

    #[test]
    fn bytes_that_decode_are_the_only_encoding(value in value(), bytes in vec(any::<u8>(), 4)) {
        let encoded = value.encode();
        for at in 0..encoded.len() {
            for byte in bytes.iter().chain(&[0, 1, 0x80]) {
                let mut changed = encoded.clone();
                changed[at] = *byte;
                if let Ok(decoded) = Value::decode(&changed) {
                    prop_assert_eq!(decoded.encode(), changed);
                }
            }
        }
    }

    #[test]
    fn a_whole_float_is_its_integer(whole in -(1_i64 << 53)..1 << 53) {
        let integer = Value::Integer(whole.into());
        prop_assert_eq!(Value::Float(whole as f64).encode(), integer.encode());
        prop_assert_eq!(Value::number(whole as f64), Some(integer));
    }
}

#[test]
fn numbers_at_the_edges_have_one_value() {
    let two_to_the_64 = 2_f64.powi(64);
    assert_eq!(Value::number(-0.0), Some(Value::Integer(0)));
    assert_eq!(Value::number(i64::MIN as f64), Some(Value::Integer(i64::MIN.into())));
    assert_eq!(Value::number(two_to_the_64), Some(Value::Float(two_to_the_64)));
    assert_eq!(Value::number(f64::NAN), None);
    assert_eq!(Value::number(f64::INFINITY), None);
}

#[test]
fn other_encodings_are_refused() {
    let cases = [
        ("a padded number", "038100"),
        ("a number above 64 bits", "03ffffffffffffffffff02"),
        ("an integer below -2^63", "0480808080808080808001"),
        ("1.0 as a float", "05000000000000f03f"),
        ("-0.0", "050000000000000080"),
        ("NaN", "05000000000000f87f"),
        ("infinity", "05000000000000f07f"),
        ("invalid UTF-8", "0601ff"),
        ("keys out of order", "0802016200016100"),
        ("a repeated key", "0802016100016100"),
        ("fields out of order", "0a0202000100"),
        ("a repeated field", "0a0201000100"),
        ("a field id above 32 bits", "0a01808080801000"),
        ("an unknown tag", "0b"),
        ("a byte left over", "0000"),
    ];
    let accepted: Vec<_> = cases.iter().filter(|(_, hex)| Value::decode(&hex::decode(hex).unwrap()).is_ok()).collect();
    assert!(accepted.is_empty(), "{accepted:?}");
}

#[test]
fn nesting_stops_at_64() {
    assert!(Value::decode(&nested(64).encode()).is_ok());
    assert!(Value::decode(&nested(65).encode()).is_err());
}
