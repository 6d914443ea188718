//! The web pages. They are drawn here, work without a script, and change things only through the functions that the
//! API's routes call.

mod ask;
mod assets;
mod compare;
mod cookies;
mod erase;
mod figure;
mod file;
mod form;
mod goal;
mod guard;
mod home;
mod inbox;
mod layout;
mod memory;
mod names;
mod profile;
mod run;
mod sessions;
mod sign_in;
mod team;
mod tools;
mod upload;
mod usage;
mod visitor;
mod words;

use std::sync::Arc;

use axum::Router;
use axum::response::Response;

pub use self::guard::not_found;
use self::layout::{Frame, Link, Section, render, render_form};
pub use self::sessions::{Holder, Sessions};
use self::visitor::{Posted, Visitor};
use crate::App;
use crate::extract::{Ids, Parameters as Asked};
use crate::problem::{Kind, Reply};

/// An error is shown as a page, with the status that the API would give.
type Page<T = Response> = Reply<T>;

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    Router::new()
        .merge(ask::routes())
        .merge(assets::routes())
        .merge(sign_in::routes())
        .merge(home::routes())
        .merge(file::routes())
        .merge(run::routes())
        .merge(inbox::routes())
        .merge(compare::routes())
        .merge(memory::routes())
        .merge(tools::routes())
        .merge(usage::routes())
        .merge(team::routes())
        .merge(erase::routes())
        .method_not_allowed_fallback(async || Kind::MethodNotAllowed.because("there is no page at this address"))
        .route_layer(axum::middleware::from_fn_with_state(app.clone(), guard::guard))
}
