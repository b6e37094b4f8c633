//! Services, routes, addresses and custom resources.

crate::diagnose::cause::causes! {}
