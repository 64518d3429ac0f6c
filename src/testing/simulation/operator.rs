//! An operator who looks at what the `wonder` tool shows, and does all that it and the manual advise.

use std::time::Duration;

use rand::RngExt;

use super::{outcome::Problem, run::Run};
use crate::{
    inspect::{Inspector, TicketState, send_admin_request},
    trade::{AdminAction, AdminRequest},
};

/// The operator takes an entry that has waited this long for stuck.
const STUCK_AFTER: Duration = Duration::from_secs(15);

impl Run {
    pub(super) fn follow_advice(&mut self) -> Result<(), Problem> {
        let mut inspector = Inspector::new(self.cluster.bed.database().clone());
        let mut advice = Vec::new();
        if !inspector.status()?.rolled_back.is_empty() {
            advice.push(AdminAction::AcceptRollback(None));
        }
        for ticket in inspector.stuck(self.cluster.bed.clock().now(), STUCK_AFTER)? {
            if ticket.state == TicketState::Queued {
                advice.push(AdminAction::ReturnEntry(ticket.offered.id.clone()));
            }
        }
        for action in advice {
            let mut request = AdminRequest::new("operator", action);
            request.id = uuid::Uuid::from_u128(self.cluster.rng.random());
            send_admin_request(self.cluster.bed.database(), &request)?;
        }
        Ok(())
    }
}
