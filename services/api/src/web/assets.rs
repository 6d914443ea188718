//! The stylesheet, the script and the icon. They are part of the binary.

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::routing::get;

use crate::App;

macro_rules! joined {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("../../templates/web/assets/", $file))),+)
    };
}

const ASSETS: [(&str, &str, &str); 3] = [
    ("/assets/assay.css", "text/css; charset=utf-8", joined!("base.css", "components.css", "work.css", "pages.css")),
    ("/assets/assay.js", "text/javascript; charset=utf-8", joined!("assay.js")),
    ("/assets/icon.svg", "image/svg+xml", joined!("icon.svg")),
];

pub fn routes() -> Router<Arc<App>> {
    ASSETS.into_iter().fold(Router::new(), |router, (path, media_type, content)| {
        router.route(path, get(async move || ([(header::CONTENT_TYPE, media_type)], content)))
    })
}
