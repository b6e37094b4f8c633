use std::collections::BTreeSet;

use crate::diagnose::prelude::*;
use crate::graph::Relation;
use crate::k8s::core::{ConfigMap, Service};
use crate::k8s::slim;
use crate::tools::GetGraph;

cause! {
    id: "misrouted-path",
    on: Signal,
    about: "Requests fail, and the config file of the namespace's gateway sends one path to another Service than the one that it is named after, which no path reaches, while the other paths go to their namesakes.",
}

const MOST_CONFIG_MAPS: usize = 6;

/// A path, the Service that it goes to, and the lines that say so.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Route<'a> {
    path: &'a str,
    service: &'a str,
    lines: [usize; 2],
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let namespace = &inquiry.subject.namespace;
    require(
        !namespace.is_empty()
            && inquiry.is_reported(&[IncidentKind::Alert, IncidentKind::LogErrors])
            && !inquiry.has_status_symptom(),
    )?;
    let (graph, services) = tokio::join!(
        inquiry.ask(GetGraph::in_namespace(namespace)),
        inquiry.list::<Service>(namespace)
    );
    let graph = graph.value()?;
    let is_entrance = |service: &&Service| {
        slim::Service::of(service).exposed
            || graph
                .edges_to(&service.target())
                .any(|edge| edge.relation == Relation::RoutesTo)
    };
    let entrances: Vec<Target> = services
        .items()
        .iter()
        .filter(is_entrance)
        .map(Meta::target)
        .collect();
    let gateways = entrances
        .iter()
        .flat_map(|service| graph.backends(service))
        .chain([&inquiry.subject]);
    let mounts = gateways
        .flat_map(|gateway| graph.edges_from(gateway))
        .filter(|edge| edge.to.kind == "ConfigMap");
    let mounts: BTreeSet<(&Target, &Target)> = mounts.map(|edge| (&edge.to, &edge.from)).collect();
    let names: Vec<&str> = services.items().iter().map(Meta::name).collect();
    for (map, gateway) in mounts.into_iter().take(MOST_CONFIG_MAPS) {
        let seen = inquiry.get::<ConfigMap>(namespace, &map.name).await;
        let mut files = seen
            .value()
            .into_iter()
            .flat_map(|map| map.data.iter().flatten());
        if let Some((key, (route, meant))) =
            files.find_map(|(key, file)| Some((key, misrouted(file, &names)?)))
        {
            let hypothesis = format!(
                "{key} in {map} has {gateway} route {} to the Service {}. The other paths go to the Services that they are named after, and none reaches {meant}.",
                route.path, route.service
            );
            return Some(
                Diagnosis::new(Category::Config, Proof::Likely, hypothesis)
                    .brief(format!("{} is routed to {}", route.path, route.service))
                    .citing(route.lines.map(|line| seen.cite(Field::KeyLine(key, line))))
                    .advising(format!(
                        "Route {} to {meant}, and restart {gateway}.",
                        route.path
                    ))
                    .through(gateway.clone())
                    .rooted_at(map.clone()),
            );
        }
    }
    None
}

/// The one route that breaks the file's own pattern, and the Service that the pattern gives it.
fn misrouted<'a>(file: &'a str, services: &[&'a str]) -> Option<(Route<'a>, &'a str)> {
    let lines = || {
        file.lines()
            .enumerate()
            .filter(|(_, line)| !line.trim_start().starts_with('#'))
    };
    let path_in = |line| {
        capture(
            pattern!(
                r#"(?i-u:path|prefix|location|match)[^/:]*[:=( ] *["'`]?(/[A-Za-z][A-Za-z0-9_./*-]*)"#
            ),
            line,
        )
    };
    let service_in = |line: &'a str| {
        let (_, address) = line.split_once("://").or(line.split_once(':'))?;
        let mut words = address.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        words
            .find_map(|word| services.iter().find(|name| **name == word).copied())
            .filter(|_| {
                line.contains("://")
                    || pattern!(r"^[ -]*(?:cluster|host|service|backend):").is_match(line)
            })
    };
    let paths: Vec<(usize, &str)> = lines()
        .filter_map(|(at, line)| Some((at, path_in(line)?)))
        .collect();
    let targets: Vec<(usize, &str)> = lines()
        .filter(|(_, line)| path_in(line).is_none())
        .filter_map(|(at, line)| Some((at, service_in(line)?)))
        .collect();
    let namesake = |route: &Route<'a>| namesake(route.path, services);
    // Some formats give the backend before the path, and some after it.
    let readings = [true, false].map(|is_before| {
        let routes = paths.iter().filter_map(|&(at, path)| {
            let &(line, service) = match is_before {
                true => targets.iter().rfind(|(line, _)| *line < at),
                false => targets.iter().find(|(line, _)| *line > at),
            }?;
            Some(Route {
                path,
                service,
                lines: [at, line],
            })
        });
        routes.collect::<Vec<_>>()
    });
    let agreeing = |routes: &[Route<'a>]| {
        routes
            .iter()
            .filter(|route| namesake(route) == Some(route.service))
            .count()
    };
    let routes = readings
        .into_iter()
        .max_by_key(|routes| agreeing(routes))
        .filter(|routes| agreeing(routes) >= 3)?;
    let is_reached = |service: &str| targets.iter().any(|(_, target)| *target == service);
    super::only(
        routes.iter().filter_map(|route| {
            Some((*route, namesake(route).filter(|meant| !is_reached(meant))?))
        }),
    )
}

/// The Service that a segment of the path spells, with or without the words that most Services share.
fn namesake<'a>(path: &str, services: &[&'a str]) -> Option<&'a str> {
    let is_shared = |word: &str| {
        2 * services
            .iter()
            .filter(|name| name.split('-').any(|own| own == word))
            .count()
            > services.len()
    };
    let spells = |segment: &str, name: &str| {
        let words: Vec<&str> = name.split('-').collect();
        let start = words.iter().take_while(|word| is_shared(word)).count();
        let end = words.len()
            - words
                .iter()
                .rev()
                .take_while(|word| is_shared(word))
                .count();
        start < end
            && [0, start].iter().any(|from| {
                [end, words.len()]
                    .iter()
                    .any(|to| words[*from..*to].concat() == segment)
            })
    };
    let segments = path
        .split('/')
        .map(|segment| segment.to_lowercase().replace(['-', '_'], ""));
    let plausible = |segment: &str, name: &str| {
        name.split('-').any(|word| segment.starts_with(word)) && spells(segment, name)
    };
    segments.rev().find_map(|segment| {
        super::only(
            services
                .iter()
                .copied()
                .filter(|name| plausible(&segment, name)),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_whose_namesake_gets_no_route_is_misrouted() {
        let services = [
            "cart-api",
            "order-api",
            "search-api",
            "stock-api",
            "user-api",
        ];
        let file = |stock: &str, extra: &str| {
            let routes = [
                ("cart", "cart-api"),
                ("order", "order-api"),
                ("stock", stock),
                ("user", "user-api"),
            ];
            let blocks = routes.map(|(path, service)| {
                format!("location /v1/{path}/ {{\n  proxy_pass http://{service}:80;\n}}\n")
            });
            blocks.concat() + extra
        };
        let found = |file: &str| {
            misrouted(file, &services)
                .map(|(route, meant)| format!("{} {} {meant}", route.path, route.service))
        };
        assert_eq!(
            found(&file("order-api", "")).unwrap(),
            "/v1/stock/ order-api stock-api"
        );
        assert_eq!(found(&file("stock-api", "")), None);
        assert_eq!(
            found(&file(
                "order-api",
                "location /v2/ {\n  proxy_pass http://stock-api;\n}"
            )),
            None
        );
    }
}
