//! What one tenant may send where, and how much it may spend.

use anyhow::{Result, bail, ensure};
use assay_contracts::TenantId;
use assay_contracts::budget::{Budget, Holder, Spent, Unit};
use assay_contracts::llm::Tier;
use assay_contracts::spec::{Privacy, RunOptions, RunSpec};

use crate::settings::{EVERYONE, GatewaySettings, Rate, TenantSettings};
use crate::target::Target;

const CALLS_IN_A_RUN: u64 = 80;

pub(crate) struct Policy<'a> {
    settings: &'a GatewaySettings,
    tenant: &'a TenantId,
}

impl GatewaySettings {
    pub(crate) fn policy<'a>(&'a self, tenant: &'a TenantId) -> Policy<'a> {
        Policy { settings: self, tenant }
    }

    /// The tenant's, then the user's.
    pub fn monthly_budgets(&self, tenant: &TenantId, user: &str) -> [Budget; 2] {
        [self.policy(tenant).tenant_budget(), self.policy(tenant).user_budget(user)]
    }

    /// Whether the model has an address, a key and, under a limit on cost, a price. Sends nothing.
    pub fn resolve(&self, model: &str, max_cost_usd: Option<f64>) -> Result<()> {
        ensure_price(&self.target(model)?, max_cost_usd.is_some())
    }

    /// Whether the name is of a provider that is set up, with or without a key.
    pub fn knows(&self, model: &str) -> Result<()> {
        self.split(model).map(drop)
    }

    /// Whether a run could be moved to this model: its tenant may use the provider, and under a limit on cost there is
    /// a price. It needs no key.
    pub fn admits(&self, tenant: &TenantId, spec: &RunSpec, model: &str) -> bool {
        let policy = self.policy(tenant);
        let is_priced = self.models.get(model).is_some_and(|settings| settings.input_usd_per_million.is_some());
        policy.route(model, Tier::Strong).is_ok_and(|route| route[0] == model)
            && (is_priced || !policy.limits_cost(spec.options.budget(), spec.user.as_deref()))
    }

    /// Whether this user's run could call the model at all. Sends nothing. The error names what to change.
    pub fn check_run(&self, tenant: &TenantId, user: &str, model: &str, options: &RunOptions) -> Result<()> {
        let policy = self.policy(tenant);
        policy.allow_privacy(options.privacy)?;
        let limits_cost = policy.limits_cost(options.budget(), Some(user));
        for tier in [Tier::Strong, Tier::Cheap] {
            ensure_price(&self.target(policy.route(model, tier)?[0])?, limits_cost)?;
        }
        Ok(())
    }
}

pub(crate) fn ensure_price(target: &Target, limits_cost: bool) -> Result<()> {
    ensure!(
        !limits_cost || target.prices.is_some(),
        "a budget in dollars needs the price of {}: {}",
        target.name,
        target.price_advice()
    );
    Ok(())
}

impl<'a> Policy<'a> {
    /// The tenant's own settings, then everyone's.
    fn layers(&self) -> impl Iterator<Item = &'a TenantSettings> + use<'a> {
        [self.tenant.as_str(), EVERYONE].map(|name| self.settings.tenants.get(name)).into_iter().flatten()
    }

    /// The models to try, in order; never none. Routes belong to the run's model, so naming another model leaves them.
    pub fn route(&self, model: &'a str, tier: Tier) -> Result<Vec<&'a str>> {
        let routes = self.settings.models.get(model);
        let cheap = routes.and_then(|routes| routes.cheap.as_deref()).filter(|_| tier == Tier::Cheap);
        let fallbacks = routes.into_iter().flat_map(|routes| routes.fallbacks.iter().map(String::as_str));
        let allowed = self.layers().find_map(|layer| layer.providers.as_ref());
        let mut route = Vec::new();
        for name in cheap.into_iter().chain([model]).chain(fallbacks) {
            let (provider, _) = self.settings.split(name)?;
            if allowed.is_none_or(|allowed| allowed.iter().any(|it| it == provider)) && !route.contains(&name) {
                route.push(name);
            }
        }
        ensure!(
            !route.is_empty(),
            "the tenant {} may not use {model}; the providers under [gateway.tenants] in assay.toml allow it: {}",
            self.tenant,
            allowed.filter(|allowed| !allowed.is_empty()).map_or("none".to_owned(), |allowed| allowed.join(", "))
        );
        Ok(route)
    }

    /// None if `model` names none, or the tenant may not use its provider.
    pub fn embedding_model(&self, model: &str) -> Option<&'a str> {
        let name = self.settings.models.get(model)?.embedding.as_deref()?;
        self.route(name, Tier::Strong).ok()?.into_iter().find(|allowed| *allowed == name)
    }

    /// A prompt cannot be made stricter once it is written, so a looser one is refused.
    pub fn allow_privacy(&self, privacy: Privacy) -> Result<()> {
        let Some(loosest) = self.layers().find_map(|layer| layer.loosest_privacy).filter(|it| privacy > *it) else {
            return Ok(());
        };
        let level = if loosest == Privacy::Schema { "schema" } else { "masked" };
        bail!("the tenant {} may not show a language model that much; run with --privacy {level}", self.tenant)
    }

    pub fn rate(&self) -> Rate {
        Rate {
            requests_per_minute: self.layers().find_map(|layer| layer.rate.requests_per_minute),
            tokens_per_minute: self.layers().find_map(|layer| layer.rate.tokens_per_minute),
            requests_at_once: self.layers().find_map(|layer| layer.rate.requests_at_once),
        }
    }

    pub fn run_budget(&self, own: Budget) -> Budget {
        let built_in = Budget { calls: Some(CALLS_IN_A_RUN), ..Budget::default() };
        let (wanted, ceiling) = (first_of([own, self.settings.run_budget, built_in]), self.settings.run_ceiling);
        Budget {
            usd: wanted.usd.into_iter().chain(ceiling.usd).reduce(f64::min),
            tokens: wanted.tokens.into_iter().chain(ceiling.tokens).min(),
            calls: wanted.calls.into_iter().chain(ceiling.calls).min(),
        }
    }

    pub fn user_budget(&self, user: &str) -> Budget {
        let named = |name| self.layers().filter_map(move |layer| layer.user_monthly_budgets.get(name).copied());
        first_of(named(user).chain(named(EVERYONE)))
    }

    pub fn tenant_budget(&self) -> Budget {
        first_of(self.layers().map(|layer| layer.monthly_budget))
    }

    pub fn limits_cost(&self, own: Budget, user: Option<&str>) -> bool {
        let of_user = user.and_then(|user| self.user_budget(user).usd);
        self.run_budget(own).usd.or(of_user).or(self.tenant_budget().usd).is_some()
    }

    /// Whether the run has asked for more than it was given, so that raising its budget would change nothing.
    pub fn is_ceiling(&self, own: Budget, spent: Spent) -> bool {
        let asked = match spent.limit.unit {
            Unit::Usd => own.usd,
            Unit::Tokens => own.tokens.map(|tokens| tokens as f64),
            Unit::Calls => own.calls.map(|calls| calls as f64),
        };
        spent.holder == Holder::Run && asked.is_some_and(|asked| asked > spent.limit.amount)
    }
}

/// Each limit comes from the first budget that sets it.
fn first_of(budgets: impl IntoIterator<Item = Budget>) -> Budget {
    budgets.into_iter().fold(Budget::default(), |first, next| Budget {
        usd: first.usd.or(next.usd),
        tokens: first.tokens.or(next.tokens),
        calls: first.calls.or(next.calls),
    })
}
