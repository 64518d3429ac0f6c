//! Where game servers run.

use crate::text::text_id;

text_id! {
    /// A region that has game servers, such as `eu-west-1`. It is kept in lower case.
    RegionId,
    crate::text::trim_and_lower
}
