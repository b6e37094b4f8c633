//! The backends of an Ingress or of a Gateway API route, in one shape.

use crate::diagnose::prelude::*;
use crate::k8s::custom;
use crate::k8s::networking::{Ingress, IngressBackend};
use crate::k8s::slim::PortRef;

pub struct Backend {
    pub service: Target,
    pub port: Option<PortRef>,
    /// The object that holds the Service's `name` and `port`.
    pub path: String,
    pub is_of_ingress: bool,
}

pub fn backends(cx: &ObjectContext<'_>) -> Vec<Backend> {
    let Some(spec) = super::examined::<Ingress>(cx).and_then(|ingress| ingress.spec) else {
        let of_route = cx
            .object
            .value()
            .filter(|_| !cx.target.group.is_empty() || cx.target.kind.contains("Route"));
        let backends = of_route
            .map(custom::backends)
            .unwrap_or_default()
            .into_iter();
        return backends
            .map(|it| Backend {
                service: it.service,
                port: it.port.map(PortRef::Number),
                path: it.path,
                is_of_ingress: false,
            })
            .collect();
    };
    let read = |path: String, backend: &IngressBackend| {
        let service = backend.service.as_ref()?;
        let port = service.port.as_ref()?;
        // AWS's load balancer controller reads such a backend from an annotation.
        require(or_empty(&port.name) != "use-annotation")?;
        let number = port
            .number
            .and_then(|number| number.try_into().ok())
            .map(PortRef::Number);
        Some(Backend {
            service: Target::new(&cx.target.namespace, "Service", &service.name),
            port: number.or(port.name.as_deref().map(|name| PortRef::Named(name.into()))),
            path: format!("{path}.service"),
            is_of_ingress: true,
        })
    };
    let mut found = Vec::new();
    for (rule_index, rule) in items(&spec.rules).iter().enumerate() {
        for (index, path) in rule.http.iter().flat_map(|http| &http.paths).enumerate() {
            found.extend(read(
                format!("spec.rules[{rule_index}].http.paths[{index}].backend"),
                &path.backend,
            ));
        }
    }
    found.extend(
        spec.default_backend
            .and_then(|backend| read("spec.defaultBackend".into(), &backend)),
    );
    found
}

impl Backend {
    pub fn cite(&self, cx: &ObjectContext<'_>) -> Evidence {
        match self.is_of_ingress {
            true => cx.object.cite(Field::Route(&self.service.name)),
            // Its tool knows a list's items by their names.
            false => cx.object.cite(Field::Path(
                self.path
                    .rsplit_once('[')
                    .map_or(&*self.path, |(list, _)| list),
            )),
        }
    }
}
