//! A name server forwards queries to itself.

use super::wording::{because, class_of};
use crate::diagnose::prelude::*;

cause! {
    id: "dns-loop",
    on: ErrorLine,
    about: "CoreDNS stops because the resolver that it forwards to, usually the node's, sends queries back to it.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(class_of(cx)? == ErrorClass::DnsLoop)?;
    Some(
        because(cx, Category::Config, Proof::Strong, "its forwarding is a loop, back to itself")
            .brief("DNS forwarding loop")
            .advising("Forward to a real resolver in the Corefile, or give the kubelet a resolv.conf without a loopback address."),
    )
}
