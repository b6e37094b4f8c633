//! `watchstand watch`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::show::IncidentJson;
use super::{Exit, Invocation, metrics, output};
use crate::engine::{Engine, Event, Ground, Link, Notice, Setup, Status};
use crate::incident::{Incident, IncidentId};
use crate::telemetry::Webhook;
use crate::{cluster, config, team};

/// Run the engine with no screen, and print what happens as JSON lines
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  watchstand watch --listen 9095 | jq 'select(.event == \"incident\") | .incident.summary'"
)]
pub struct Args {
    #[command(flatten)]
    listen: Listen,
    /// Serve /healthz, /readyz and /metrics on this port of loopback, or this address
    #[arg(long, value_name = "[HOST:]PORT", value_parser = config::listen_address)]
    metrics: Option<SocketAddr>,
    /// Serve the change history on port 9097 of loopback, for consoles to port-forward to
    #[arg(long)]
    serve_changes: bool,
    /// Print no incidents
    #[arg(long)]
    quiet: bool,
}

#[derive(Default, PartialEq, clap::Args)]
pub struct Listen {
    /// Take Alertmanager's webhooks on this port of loopback; any other address needs a token in the config
    #[arg(long, value_name = "[HOST:]PORT", value_parser = config::listen_address, num_args = 0..=1, default_missing_value = "9095")]
    listen: Option<SocketAddr>,
}

impl Listen {
    pub async fn bind(&self, setup: &Setup) -> Result<Option<Webhook>> {
        let first = setup.each().into_iter().next();
        let setup = first.as_ref().unwrap_or(setup);
        let context = match setup.ground {
            Ground::Live => cluster::identify(&setup.options)
                .await
                .map(|(context, _)| context)
                .unwrap_or_default(),
            _ => String::new(),
        };
        let settings = setup.settings(&context).telemetry.webhook;
        let Some(address) = self.listen.or(settings.listen) else {
            return Ok(None);
        };
        let webhook = Webhook::bind(address, &settings).await?;
        output::progress(format_args!("listening on {}", webhook.address()));
        Ok(Some(webhook))
    }
}

pub async fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let [mut interrupt, mut terminate, mut hangup] = [
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
        signal(SignalKind::hangup())?,
    ];
    let setup = invocation.queue_setup()?;
    let webhook = args.listen.bind(&setup).await?;
    let mut feed = Feed {
        clusters: setup.each().len(),
        ..Feed::default()
    };
    let bind = async |address: SocketAddr| {
        TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))
    };
    let (engine, mut events) = Engine::start(setup, webhook);
    let statuses = metrics::Statuses::default();
    if let Some(address) = args.metrics {
        let listener = bind(address).await?;
        output::progress(format_args!(
            "serving metrics on {}",
            listener.local_addr()?
        ));
        tokio::spawn(metrics::serve(listener, engine.clone(), statuses.clone()));
    }
    if args.serve_changes {
        tokio::spawn(
            engine.serve_changes(bind((Ipv4Addr::LOCALHOST, team::watcher::PORT).into()).await?),
        );
    }
    loop {
        let event = tokio::select! {
            Some(event) = events.recv() => event,
            _ = interrupt.recv() => break,
            _ = terminate.recv() => break,
            _ = hangup.recv() => break,
        };
        match &event {
            Event::Status(status) => {
                let mut statuses = statuses.lock();
                // The current context has no name until it is reached.
                statuses.remove("");
                statuses.insert(status.context.clone(), status.clone());
            }
            Event::Incident(_) if args.quiet => continue,
            _ => {}
        }
        let Some(mut line) = feed.line(event)? else {
            continue;
        };
        line["at"] = Timestamp::now().to_string().into();
        match writeln!(io::stdout(), "{line}") {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
            written => written?,
        }
    }
    Ok(Exit::Clean)
}

/// Says each thing once: a change in a count alone is no news.
#[derive(Default)]
struct Feed {
    incidents: BTreeMap<IncidentId, Arc<Incident>>,
    statuses: BTreeMap<String, Status>,
    clusters: usize,
}

impl Feed {
    fn line(&mut self, event: Event) -> Result<Option<Value>> {
        Ok(match event {
            Event::Status(status) => self.status(status)?,
            Event::Incident(new) => {
                let is_news = self
                    .incidents
                    .insert(new.id, new.clone())
                    .is_none_or(|old| {
                        (
                            old.state,
                            old.parent,
                            &old.moments,
                            &old.actions,
                            &old.model,
                            &old.entries,
                            &old.heard,
                            old.signal.effect,
                            &old.signal.dependents,
                        ) != (
                            new.state,
                            new.parent,
                            &new.moments,
                            &new.actions,
                            &new.model,
                            &new.entries,
                            &new.heard,
                            new.signal.effect,
                            &new.signal.dependents,
                        )
                    });
                is_news.then(|| json!({"event": "incident", "incident": IncidentJson::new(&new)}))
            }
            Event::Forget(id) => self.incidents.remove(&id).and(None),
            Event::Notice(Notice::Failed(message)) => {
                Some(json!({"event": "error", "message": message}))
            }
            _ => None,
        })
    }

    fn status(&mut self, status: Status) -> Result<Option<Value>> {
        let (link, cause) = match &status.link {
            Link::Failed(why) if self.clusters == 1 => bail!("{why}"),
            Link::Failed(why) => ("failed", Some(why)),
            Link::Connecting => return Ok(None),
            Link::Loading => ("loading", None),
            Link::Live => ("live", None),
            Link::Recording => ("recording", None),
            Link::Stale { cause, .. } => ("stale", Some(cause)),
        };
        let line = json!({
            "event": "status", "link": link, "cause": cause, "context": status.context, "namespaces": status.scope, "pods": status.pods,
            "mode": status.mode.to_string(), "stopped": status.stopped, "stopped_by": status.stopped_by, "model": status.model, "warnings": status.warnings, "quarantines": status.quarantines, "paused_syncs": status.paused,
        });
        let gist = Status {
            pods: 0,
            logs: Default::default(),
            namespaces: Vec::new(),
            clock_offset: Default::default(),
            ..status
        };
        Ok(
            (self.statuses.insert(gist.context.clone(), gist.clone()) != Some(gist))
                .then_some(line),
        )
    }
}
