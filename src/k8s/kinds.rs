//! The built-in kinds, and the ways in which people spell a kind.

/// Kind, API version, plural, short name, and whether it lives in a namespace.
type Row = (&'static str, &'static str, &'static str, &'static str, bool);

/// Secret is left out, since nothing may request one.
#[rustfmt::skip]
const BUILT_IN: &[Row] = &[
    ("Pod", "v1", "pods", "po", true),
    ("Service", "v1", "services", "svc", true),
    ("Endpoints", "v1", "endpoints", "ep", true),
    ("Event", "v1", "events", "ev", true),
    ("ConfigMap", "v1", "configmaps", "cm", true),
    ("ServiceAccount", "v1", "serviceaccounts", "sa", true),
    ("PersistentVolumeClaim", "v1", "persistentvolumeclaims", "pvc", true),
    ("ResourceQuota", "v1", "resourcequotas", "quota", true),
    ("LimitRange", "v1", "limitranges", "limits", true),
    ("ReplicationController", "v1", "replicationcontrollers", "rc", true),
    ("Namespace", "v1", "namespaces", "ns", false),
    ("Node", "v1", "nodes", "no", false),
    ("PersistentVolume", "v1", "persistentvolumes", "pv", false),
    ("Deployment", "apps/v1", "deployments", "deploy", true),
    ("ReplicaSet", "apps/v1", "replicasets", "rs", true),
    ("StatefulSet", "apps/v1", "statefulsets", "sts", true),
    ("DaemonSet", "apps/v1", "daemonsets", "ds", true),
    ("ControllerRevision", "apps/v1", "controllerrevisions", "", true),
    ("Job", "batch/v1", "jobs", "", true),
    ("CronJob", "batch/v1", "cronjobs", "cj", true),
    ("HorizontalPodAutoscaler", "autoscaling/v2", "horizontalpodautoscalers", "hpa", true),
    ("PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", "pdb", true),
    ("EndpointSlice", "discovery.k8s.io/v1", "endpointslices", "", true),
    ("Ingress", "networking.k8s.io/v1", "ingresses", "ing", true),
    ("NetworkPolicy", "networking.k8s.io/v1", "networkpolicies", "netpol", true),
    ("IngressClass", "networking.k8s.io/v1", "ingressclasses", "", false),
    ("StorageClass", "storage.k8s.io/v1", "storageclasses", "sc", false),
    ("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", "pc", false),
    ("RuntimeClass", "node.k8s.io/v1", "runtimeclasses", "", false),
    ("Role", "rbac.authorization.k8s.io/v1", "roles", "", true),
    ("RoleBinding", "rbac.authorization.k8s.io/v1", "rolebindings", "", true),
    ("ClusterRole", "rbac.authorization.k8s.io/v1", "clusterroles", "", false),
    ("ClusterRoleBinding", "rbac.authorization.k8s.io/v1", "clusterrolebindings", "", false),
    ("ValidatingWebhookConfiguration", "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", "", false),
    ("MutatingWebhookConfiguration", "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", "", false),
];

/// One kind of object that the API server serves.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resource {
    pub kind: String,
    pub api_version: String,
    pub plural: String,
    pub namespaced: bool,
    pub short_names: Vec<String>,
    /// Whether discovery lists a `status` subresource for it.
    pub has_status: bool,
}

impl Resource {
    /// Finds a built-in kind by any name that kubectl takes: `Deployment`, `deploy`, `deployments.apps`.
    pub fn built_in(name: &str) -> Option<Self> {
        let (name, group) = split_group(name);
        let fits = |row: &&Row| spells(name, group, group_of(row.1), [row.0, row.2, row.3]);
        BUILT_IN.iter().find(fits).map(Self::from_row)
    }

    pub fn all_built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(Self::from_row)
    }

    fn from_row(&(kind, api_version, plural, short_name, namespaced): &Row) -> Self {
        Self {
            short_names: vec![short_name.to_owned()],
            ..Self::new(kind, api_version, plural, namespaced)
        }
    }

    pub fn new(kind: &str, api_version: &str, plural: &str, namespaced: bool) -> Self {
        Self {
            kind: kind.to_owned(),
            api_version: api_version.to_owned(),
            plural: plural.to_owned(),
            namespaced,
            short_names: Vec::new(),
            has_status: false,
        }
    }

    /// The API group, which is empty for the core kinds.
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// With its group, as in `Rollout.argoproj.io`.
    pub fn qualified_kind(&self) -> String {
        qualified_kind(&self.kind, &self.api_version)
    }

    /// As the API server names it in messages: `pods`, `deployments.apps`.
    pub fn plural_with_group(&self) -> String {
        qualified_kind(&self.plural, &self.api_version)
    }

    pub fn answers_to(&self, spelling: &str) -> bool {
        let (name, group) = split_group(spelling);
        let names = [&self.kind, &self.plural]
            .into_iter()
            .chain(&self.short_names);
        spells(name, group, self.group(), names.map(String::as_str))
    }
}

/// The API group of the built-in kind with exactly this name, and whether it lives in a namespace.
pub(super) fn place_of(kind: &str) -> Option<(&'static str, bool)> {
    let row = BUILT_IN.iter().find(|row| row.0 == kind)?;
    Some((group_of(row.1), row.4))
}

pub(super) fn split_group(spelling: &str) -> (&str, Option<&str>) {
    spelling
        .split_once('.')
        .map_or((spelling, None), |(name, group)| (name, Some(group)))
}

fn spells<'a>(
    name: &str,
    group: Option<&str>,
    own_group: &str,
    own_names: impl IntoIterator<Item = &'a str>,
) -> bool {
    !name.is_empty()
        && group.is_none_or(|group| group.eq_ignore_ascii_case(own_group))
        && own_names
            .into_iter()
            .any(|known| known.eq_ignore_ascii_case(name))
}

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// A kind with its group, so that a custom `Service` or `StatefulSet` is not taken for the built-in one.
pub fn qualified_kind(kind: &str, api_version: &str) -> String {
    match group_of(api_version) {
        "" => kind.to_owned(),
        group => format!("{kind}.{group}"),
    }
}
