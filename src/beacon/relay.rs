//! The id of a relay.

use crate::text::text_id;

text_id! {
    /// A relay that carries players' traffic to regions. It is kept in lower case.
    RelayId,
    crate::text::trim_and_lower
}
