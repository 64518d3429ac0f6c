//! Schemas for the OpenAPI document, where a field's own type has none.

use utoipa::ToSchema;

/// A text of 1 to 128 bytes of UTF-8, with no control characters.
#[derive(ToSchema)]
#[schema(
    pattern = r"^[^\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]+$",
    min_length = 1,
    max_length = 128,
    examples("ash")
)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct Id(String);

/// An id from the settings, such as a queue's. Its case and the white space around it do not count.
#[derive(ToSchema)]
#[schema(
    pattern = r"^[\t-\r ]*[^\s\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069][^\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]*[\t-\r ]*$",
    min_length = 1,
    max_length = 128,
    examples("duel")
)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct Name(String);

/// Milliseconds since 1970, in UTC.
#[derive(ToSchema)]
#[schema(examples(1_798_000_000_000_u64))]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct Time(u64);
