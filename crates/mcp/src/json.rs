//! The JSON objects of results, which leave out what has nothing to say.

use serde::Serialize;
use serde_json::{Map, Value};

/// The fields of a struct or a JSON object, without those that are null.
pub fn fields(object: impl Serialize) -> Map<String, Value> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(object) else {
        unreachable!("only objects are passed")
    };
    fields.retain(|_, value| !value.is_null());
    fields
}

/// For a field that is left out when it is empty.
pub fn non_empty<T>(items: &[T]) -> Option<&[T]> {
    (!items.is_empty()).then_some(items)
}

/// For a field that is left out when it is false or zero.
pub fn non_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
