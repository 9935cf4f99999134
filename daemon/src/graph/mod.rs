//! Routes about the graph itself.

mod declarations;
mod export;
mod files;
mod shape;

use crate::http::Routes;

pub fn routes() -> Routes {
    export::routes().merge(shape::routes()).merge(declarations::routes())
}
