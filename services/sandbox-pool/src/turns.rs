//! Sharing the slots between tenants, so that one with many jobs cannot keep another waiting behind them all.

use assay_contracts::TenantId;
use tokio::sync::watch;

pub(crate) struct Turns(watch::Sender<Line>);

struct Line {
    slots: usize,
    issued: u64,
    running: Vec<Ticket>,
    /// Oldest first.
    waiting: Vec<Ticket>,
    /// The tenants that are in the line, the one that was last given a slot at the end.
    served: Vec<TenantId>,
}

struct Ticket {
    number: u64,
    tenant: TenantId,
}

/// A place in the line, and then a slot, until it is dropped.
pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    number: u64,
}

impl Turns {
    pub fn new(slots: usize) -> Self {
        let line = Line { slots, issued: 0, running: Vec::new(), waiting: Vec::new(), served: Vec::new() };
        Self(watch::Sender::new(line))
    }

    pub async fn take(&self, tenant: &TenantId) -> Turn<'_> {
        let turn = self.join(tenant);
        let _ = self.0.subscribe().wait_for(|line| line.runs(turn.number)).await;
        turn
    }

    fn join(&self, tenant: &TenantId) -> Turn<'_> {
        let mut number = 0;
        self.0.send_modify(|line| {
            line.issued += 1;
            number = line.issued;
            line.waiting.push(Ticket { number, tenant: tenant.clone() });
            line.fill();
        });
        Turn { turns: self, number }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.0.send_modify(|line| {
            line.running.retain(|ticket| ticket.number != self.number);
            line.waiting.retain(|ticket| ticket.number != self.number);
            line.fill();
        });
    }
}

impl Line {
    fn runs(&self, number: u64) -> bool {
        self.running.iter().any(|ticket| ticket.number == number)
    }

    /// A free slot goes to the tenant that holds the fewest, and among those to the one served longest ago.
    fn fill(&mut self) {
        while self.running.len() < self.slots {
            let claim = |Ticket { tenant, .. }: &Ticket| {
                let held = self.running.iter().filter(|ticket| ticket.tenant == *tenant).count();
                (held, self.served.iter().position(|served| served == tenant))
            };
            let Some(next) = (0..self.waiting.len()).min_by_key(|&index| claim(&self.waiting[index])) else { break };
            let ticket = self.waiting.remove(next);
            self.served.retain(|tenant| *tenant != ticket.tenant);
            self.served.push(ticket.tenant.clone());
            self.running.push(ticket);
        }
        self.served.retain(|tenant| self.running.iter().chain(&self.waiting).any(|ticket| ticket.tenant == *tenant));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The order in which jobs that arrive together finish, if the one that has run longest always ends next.
    fn order(slots: usize, arrivals: &str) -> String {
        let turns = Turns::new(slots);
        let join = |name: char| (name, turns.join(&name.to_string().parse().unwrap()));
        let (mut jobs, mut finished) = (Vec::from_iter(arrivals.chars().map(join)), String::new());
        while !jobs.is_empty() {
            let longest = turns.0.borrow().running[0].number;
            assert_eq!(turns.0.borrow().running.len(), slots.min(jobs.len()));
            finished.push(jobs.remove(jobs.iter().position(|(_, turn)| turn.number == longest).unwrap()).0);
        }
        assert!(turns.0.borrow().served.is_empty());
        finished
    }

    #[test]
    fn a_small_tenant_does_not_wait_behind_a_flood() {
        assert_eq!(order(2, "ffffffffss"), "ffsfsfffff");
        assert_eq!(order(1, "ffffaab"), "fabfaff");
        assert_eq!(order(3, "ffff"), "ffff");
    }

    #[tokio::test]
    async fn a_job_that_is_dropped_while_it_waits_takes_no_slot() {
        let (turns, tenant) = (Turns::new(1), TenantId::local());
        let first = turns.take(&tenant).await;
        drop(turns.join(&tenant));
        tokio::join!(turns.take(&tenant), async { drop(first) });
        assert!(turns.0.borrow().waiting.is_empty());
    }
}
