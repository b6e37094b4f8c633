//! Which Services are in use, by the addresses in specs and ConfigMaps, and by Ingresses and routes.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::cluster::Cache;
use crate::cluster::cache::{Contents, Detail, Kind, Object, Seconds, Workload};
use crate::k8s::Destination;
use crate::k8s::wiring::{Services, mounted_destinations};

pub struct Usage<'a> {
    cache: &'a Cache,
    pub services: Services<'a>,
    /// By the Service's namespace and name. A healthy cluster never needs it.
    users: OnceCell<HashMap<(String, String), Vec<User<'a>>>>,
    /// For a second look at a symptom, where the callers may be in namespaces that were not read.
    pub is_assumed: bool,
}

#[derive(Clone, Copy)]
pub struct User<'a> {
    pub namespace: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    /// Nothing for an Ingress or a route.
    pub object: Option<&'a Object>,
}

/// A workload's addresses, each with when its setting was last written.
pub fn destinations<'a>(
    contents: &'a Contents,
    object: &Object,
    workload: &'a Workload,
) -> Vec<(&'a Destination, Seconds)> {
    let references = &workload.references;
    let mut found: Vec<_> = references
        .destinations
        .iter()
        .map(|it| (it, object.edited))
        .collect();
    for mount in references
        .mounts
        .iter()
        .filter(|mount| mount.kind == "ConfigMap")
    {
        if let Some(map) = contents.get(Kind::ConfigMap, &mount.name) {
            let edited = map.edited.max(object.edited);
            found.extend(mounted_destinations(mount, map.destinations()).map(|it| (it, edited)));
        }
    }
    found
}

impl<'a> Usage<'a> {
    pub fn new(cache: &'a Cache, is_assumed: bool) -> Self {
        let services = cache.namespaces().flat_map(|(namespace, contents)| {
            let all = contents.all(Kind::Service);
            all.filter_map(move |object| Some(((namespace, &*object.name), object.service()?)))
        });
        Self {
            cache,
            services: services.collect(),
            users: OnceCell::new(),
            is_assumed,
        }
    }

    /// The workloads that run and are set to call it, and what routes to it.
    pub fn users(&self, namespace: &str, service: &str) -> &[User<'a>] {
        let users = self.users.get_or_init(|| self.find_users());
        users
            .get(&(namespace.to_owned(), service.to_owned()))
            .map_or(&[], Vec::as_slice)
    }

    fn find_users(&self) -> HashMap<(String, String), Vec<User<'a>>> {
        let mut users: HashMap<_, Vec<_>> = HashMap::new();
        let mut add = |home: &str, name: &str, user| {
            users
                .entry((home.to_owned(), name.to_owned()))
                .or_default()
                .push(user)
        };
        for (namespace, contents) in self.cache.namespaces() {
            let user = |kind, name, object| User {
                namespace,
                kind,
                name,
                object,
            };
            for (object, workload) in contents
                .workloads()
                .filter(|(_, workload)| workload.made > 0)
            {
                for (destination, _) in destinations(contents, object, workload) {
                    if let Some((home, name)) =
                        self.services.resolve(&destination.address, namespace)
                    {
                        add(
                            home,
                            name,
                            user(object.kind.name(), &object.name, Some(object)),
                        );
                    }
                }
            }
            for object in contents.all(Kind::Ingress) {
                if let Detail::Ingress(ingress) = &object.detail {
                    ingress.backends.iter().for_each(|(name, _)| {
                        add(namespace, name, user("Ingress", &object.name, None))
                    });
                }
            }
            for route in contents.custom() {
                let kind = route.kind.split('.').next().unwrap_or_default();
                for backend in &route.backends {
                    add(
                        &backend.service.namespace,
                        &backend.service.name,
                        user(kind, &route.name, None),
                    );
                }
            }
        }
        users
    }
}
