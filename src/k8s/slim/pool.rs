//! Shares equal values between records: twenty pods of one workload keep one copy of their labels.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use super::{Labels, Name, Owner, Port};

const FIRST_SWEEP_AT: usize = 1_024;

#[derive(Debug, Default)]
pub struct Pool {
    names: Shared<str>,
    labels: Shared<[(Name, Name)]>,
    owners: Shared<Owner>,
    ports: Shared<[Port]>,
}

impl Pool {
    pub fn name(&mut self, name: &str) -> Name {
        self.names.share(name, || name.into())
    }

    pub(super) fn labels<'a>(&mut self, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Labels {
        let mut pairs: Vec<_> = pairs
            .map(|(key, value)| (self.name(key), self.name(value)))
            .collect();
        pairs.sort();
        self.labels.share(&pairs, || pairs.as_slice().into())
    }

    pub fn owner(&mut self, owner: Option<Owner>) -> Option<Arc<Owner>> {
        owner.map(|owner| self.owners.share(&owner, || Arc::new(owner.clone())))
    }

    pub(super) fn ports(&mut self, ports: &[Port]) -> Arc<[Port]> {
        self.ports.share(ports, || ports.into())
    }
}

#[derive(Debug)]
struct Shared<T: ?Sized> {
    values: HashSet<Arc<T>>,
    sweep_at: usize,
}

impl<T: ?Sized> Default for Shared<T> {
    fn default() -> Self {
        Self {
            values: HashSet::new(),
            sweep_at: FIRST_SWEEP_AT,
        }
    }
}

impl<T: ?Sized + Eq + Hash> Shared<T> {
    fn share(&mut self, value: &T, make: impl FnOnce() -> Arc<T>) -> Arc<T> {
        if let Some(known) = self.values.get(value) {
            return known.clone();
        }
        // Sweeping whenever the set has doubled keeps memory flat through churn, at a constant cost for each value.
        if self.values.len() >= self.sweep_at {
            self.values.retain(|value| Arc::strong_count(value) > 1);
            self.sweep_at = FIRST_SWEEP_AT.max(self.values.len() * 2);
        }
        let made = make();
        self.values.insert(made.clone());
        made
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_in_use_are_shared_and_the_rest_are_forgotten() {
        let mut pool = Pool::default();
        let kept = pool.name("kept");
        for churned in 0..10 * FIRST_SWEEP_AT {
            pool.name(&churned.to_string());
        }
        assert!(Arc::ptr_eq(&kept, &pool.name("kept")));
        assert!(pool.names.values.len() <= FIRST_SWEEP_AT);
    }
}
