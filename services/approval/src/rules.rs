//! Who may act on an open request, and when.

use assay_contracts::Millis;
use assay_contracts::approval::{LeaseAction, Objection};
use assay_contracts::oversight::{Lease, is_same_person};

/// What an action does to the lease.
#[derive(Debug, PartialEq)]
pub enum LeaseChange {
    Taken,
    Extended,
    Ended,
    Unchanged,
}

pub fn change_lease(
    lease: Option<&Lease>,
    action: LeaseAction,
    by: &str,
    now: Millis,
) -> Result<LeaseChange, Objection> {
    let Some(lease) = lease.filter(|lease| lease.is_live(now) || is_same_person(&lease.holder, by)) else {
        return match action {
            LeaseAction::Claim | LeaseAction::Secure => Ok(LeaseChange::Taken),
            LeaseAction::Renew => Err(Objection::NotHeld),
            LeaseAction::Release | LeaseAction::Revoke => Ok(LeaseChange::Unchanged),
        };
    };
    match (action, lease.objection(by, now)) {
        (LeaseAction::Revoke, _) | (LeaseAction::Release, None | Some(Objection::LeaseLapsed)) => {
            Ok(LeaseChange::Ended)
        }
        (LeaseAction::Claim, Some(Objection::LeaseLapsed)) => Ok(LeaseChange::Taken),
        (_, Some(objection)) => Err(objection),
        (_, None) => Ok(LeaseChange::Extended),
    }
}

#[cfg(test)]
mod tests {
    use LeaseAction::{Claim, Release, Renew, Revoke, Secure};
    use LeaseChange::{Ended, Extended, Taken, Unchanged};
    use Objection::{LeaseLapsed, NotHeld};

    use super::*;

    #[test]
    fn a_lease_shuts_others_out_while_it_lasts_and_its_holder_once_it_has_lapsed() {
        let lease = Lease { holder: "Ada".to_owned(), until: 100 };
        let held = || Err(Objection::HeldByAnother { lease: lease.clone() });
        let outcomes =
            |lease, by, now| [Claim, Renew, Secure, Release, Revoke].map(|it| change_lease(lease, it, by, now));
        let free = [Ok(Taken), Err(NotHeld), Ok(Taken), Ok(Unchanged), Ok(Unchanged)];
        assert_eq!(outcomes(None, "ada", 0), free);
        assert_eq!(outcomes(Some(&lease), "bo", 100), free);
        assert_eq!(outcomes(Some(&lease), "bo", 99), [held(), held(), held(), held(), Ok(Ended)]);
        assert_eq!(outcomes(Some(&lease), "ada", 99), [Ok(Extended), Ok(Extended), Ok(Extended), Ok(Ended), Ok(Ended)]);
        let lapsed = [Ok(Taken), Err(LeaseLapsed), Err(LeaseLapsed), Ok(Ended), Ok(Ended)];
        assert_eq!(outcomes(Some(&lease), "ada", 100), lapsed);
    }
}
