//! The table of routes, from which both the router and the app's types are made.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::RawQuery;
use axum::http::header;
use axum::routing::{MethodRouter, get};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::typescript::Module;
use crate::State;
use crate::caller::Caller;
use crate::failure::{Answer, Failure};
use crate::reports::{Catalog, Selection};

#[derive(Default)]
pub(crate) struct Api {
    areas: BTreeMap<&'static str, Area>,
}

/// The routes under `/api/<area>/`.
#[derive(Default)]
pub(crate) struct Area {
    routes: Vec<(&'static str, MethodRouter<Arc<State>>)>,
    /// Those that only read a report, which can also be asked without a server.
    readers: BTreeMap<&'static str, Arc<Handler>>,
    types: Module,
}

/// A route that has no parameters of its own takes this.
#[derive(Deserialize, TS)]
pub(crate) struct NoQuery {}

/// What every route takes beside its own parameters.
#[derive(Deserialize)]
struct Which {
    report: Option<String>,
    rank: Option<u64>,
}

type Handler = dyn Fn(&Selection, &str) -> Answer<Vec<u8>> + Send + Sync;

pub(crate) fn parse_query<Q: DeserializeOwned>(query: &str) -> Answer<Q> {
    serde_html_form::from_str(query)
        .map_err(|cause| Failure::bad_request(format!("the address has a fault: {cause}")))
}

/// A tuple of structs, each of which takes its own parameters from one query.
pub(crate) trait Parts: Sized {
    fn parse(query: &str) -> Answer<Self>;
}

macro_rules! parts {
    ($($part:ident),+) => {
        impl<$($part: DeserializeOwned),+> Parts for ($($part,)+) {
            fn parse(query: &str) -> Answer<Self> {
                Ok(($(parse_query::<$part>(query)?,)+))
            }
        }
    };
}

parts!(A, B);
parts!(A, B, C);
parts!(A, B, C, D);

/// The reports that a query's `report` and `rank` name.
pub(crate) fn select(catalog: &Arc<Catalog>, query: &str) -> Answer<Selection> {
    let Which { report, rank } = parse_query(query)?;
    catalog.select(report.as_deref(), rank)
}

impl Area {
    /// Adds a route that reads the selected reports. It may take its time.
    pub fn get<Q: DeserializeOwned + TS + 'static, A: Serialize + TS + 'static>(
        &mut self,
        name: &'static str,
        answer: fn(&Selection, Q) -> Answer<A>,
    ) -> &mut Self {
        self.get_with(name, parse_query, answer)
    }

    /// Does as [`Self::get`] does, for parameters that several structs share out.
    pub fn get_parts<Q: Parts + TS + 'static, A: Serialize + TS + 'static>(
        &mut self,
        name: &'static str,
        answer: fn(&Selection, Q) -> Answer<A>,
    ) -> &mut Self {
        self.get_with(name, Q::parse, answer)
    }

    fn get_with<Q: TS + 'static, A: Serialize + TS + 'static>(
        &mut self,
        name: &'static str,
        parse: fn(&str) -> Answer<Q>,
        answer: fn(&Selection, Q) -> Answer<A>,
    ) -> &mut Self {
        let handler = move |selection: &Selection, query: &str| {
            serde_json::to_vec(&answer(selection, parse(query)?)?).map_err(Failure::internal)
        };
        let handler = Arc::new(handler);
        self.readers.insert(name, handler.clone());
        self.route::<Q, A>(name, reading(handler))
    }

    /// Adds any other route, which takes a `Q` and answers with an `A`.
    pub fn route<Q: TS + 'static, A: TS + 'static>(
        &mut self,
        name: &'static str,
        route: MethodRouter<Arc<State>>,
    ) -> &mut Self {
        self.types.add_route::<Q, A>(name);
        self.routes.push((name, route));
        self
    }
}

/// Not generic, so that axum's machinery is compiled once for all routes.
fn reading(handler: Arc<Handler>) -> MethodRouter<Arc<State>> {
    get(|caller: Caller, RawQuery(query): RawQuery| async move {
        let query = query.unwrap_or_default();
        caller
            .work(move |catalog| {
                let mut selection = select(catalog, &query)?;
                let mut json = handler(&selection, &query);
                // A run that began meanwhile may have written a part of what was read.
                if selection.is_outdated() {
                    selection = select(catalog, &query)?;
                    json = handler(&selection, &query);
                }
                let json = json.map(|json| ([(header::CONTENT_TYPE, "application/json")], json));
                Ok(([("ttl-revisions", selection.revisions())], json))
            })
            .await
    })
}

impl Api {
    pub fn area(&mut self, name: &'static str) -> &mut Area {
        self.areas.entry(name).or_default()
    }

    /// The JSON of a route such as `kernel/launch`.
    pub fn answer(&self, route: &str, selection: &Selection, query: &str) -> Answer<Vec<u8>> {
        let (area, name) = route.split_once('/').unwrap_or_default();
        let reader = self.areas.get(area).and_then(|area| area.readers.get(name));
        reader.ok_or_else(|| Failure::internal(format!("there is no {route}")))?(selection, query)
    }

    pub fn without(mut self, area: &str) -> Self {
        self.areas.remove(area);
        self
    }

    pub fn into_router(self) -> Router<Arc<State>> {
        let mut router = Router::new();
        for (area, Area { routes, .. }) in self.areas {
            for (name, route) in routes {
                router = router.route(&format!("/api/{area}/{name}"), route);
            }
        }
        router
    }

    /// The name and text of a TypeScript file for each area, and of one that lists all routes.
    pub fn typescript(&self) -> Result<Vec<(String, String)>, String> {
        let (mut files, mut imports, mut all) = (Vec::new(), String::new(), Vec::new());
        for (name, area) in &self.areas {
            files.push((format!("{name}.ts"), area.types.text(name)?));
            imports += &format!("import type * as {name} from \"./{name}\";\n");
            all.push(format!("{name}.Routes"));
        }
        let routes = format!("{imports}export type Routes = {};\n", all.join(" & "));
        files.push(("routes.ts".to_owned(), routes));
        Ok(files)
    }
}
