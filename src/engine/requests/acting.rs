//! The requests about actions, and about what holds them back.

use super::*;
use crate::incident::Proposal;

impl Engine {
    pub async fn review(&self, id: ActionId, intent: Intent) -> Result<Review, Error> {
        let runtime = self.of_action(id).await?;
        runtime.read_team_if_idle().await;
        let review = runtime.session.remedy.review(id, intent).await;
        runtime.show_changes();
        Ok(review?)
    }

    /// Applies or undoes, on a person's word. Policy runs again first.
    pub async fn commit(&self, id: ActionId, intent: Intent) -> Result<Decided, Error> {
        decisions::commit(self.of_action(id).await?, id, intent).await
    }

    /// Waits for the first verdict on an action that was written.
    pub async fn verdict(&self, id: ActionId) -> Result<Action, Error> {
        Ok(self.of_action(id).await?.session.remedy.verdict(id).await?)
    }

    /// As the store has it now.
    pub async fn action(&self, id: ActionId) -> Result<Action, Error> {
        Ok(self.of_action(id).await?.session.store.action(id)?)
    }

    pub async fn refuse(&self, id: ActionId, reason: &str) -> Result<Action, Error> {
        let runtime = self.of_action(id).await?;
        runtime.session.ensure_saving()?;
        decisions::refuse(&runtime, id, reason)
    }

    /// The operator's own action. Their reason stands in for findings.
    pub async fn propose(
        &self,
        context: Option<&str>,
        kind: &str,
        target: &Target,
        arguments: &Value,
        reason: &str,
    ) -> Result<Action, Error> {
        let runtime = self.fleet.named(context).await?;
        let session = &runtime.session;
        session.ensure_saving()?;
        runtime.read_team_if_idle().await;
        let (change, target) = (
            Change::parse(kind, arguments)?,
            requested::locate(session, target),
        );
        let id = scan::incident_for_action(&runtime, &target).await?;
        let made =
            proposals::propose_for_operator(session, id, Proposal::new(change, target), reason)
                .await;
        runtime.show_changes();
        made
    }

    /// A proposal from another program, on an open incident. Policy holds it to a model's limits.
    pub async fn suggest(
        &self,
        id: IncidentId,
        kind: &str,
        target: Target,
        arguments: &Value,
        origin: Origin,
    ) -> Result<Action, Error> {
        let runtime = self.of_incident(id).await?;
        runtime.session.ensure_saving()?;
        proposals::suggest(
            &runtime.session,
            id,
            Change::parse(kind, arguments)?,
            target,
            origin,
        )
        .await
    }

    /// Replaces a proposal with one of the operator's.
    pub async fn edit(&self, id: ActionId, arguments: &Value) -> Result<Action, Error> {
        let runtime = self.of_action(id).await?;
        runtime.session.ensure_saving()?;
        runtime.read_team_if_idle().await;
        let made = proposals::edit(&runtime.session, id, arguments).await;
        runtime.show_changes();
        made
    }

    /// Stops all acting on this machine, or allows it again. It needs no cluster, and is in force when it returns.
    /// The future that it gives does the same for teammates, and says on which contexts there are any.
    pub fn set_stopped(
        &self,
        stopped: bool,
    ) -> Result<impl Future<Output = Result<Vec<String>, Error>> + use<>, Error> {
        let store = self.fleet.store()?;
        let saved = store.set_stopped(stopped);
        self.show_changes();
        saved?;
        Ok(decisions::stop_teammates(
            self.fleet.members(),
            stopped,
            store.knows_any_team(),
        ))
    }

    /// Tells teammates what has been decided, which a running engine does by itself. The answer is why they could not be told.
    pub async fn share(&self) -> Vec<String> {
        let each = self
            .fleet
            .connected()
            .into_iter()
            .filter(|runtime| runtime.teammates.has_news())
            .map(|runtime| async move {
                runtime.teammates.read(&runtime.session).await.ok();
                runtime.teammates.publish(&runtime.session).await;
                runtime.teammates.warnings()
            });
        join_all(each).await.concat()
    }

    /// The team's limits, and its entries, newest first. `None` without a team.
    pub async fn team(
        &self,
        context: Option<&str>,
    ) -> Result<Option<(TeamLimits, Vec<TeamEntry>)>, Error> {
        let runtime = self.fleet.named(context).await?;
        runtime.teammates.read(&runtime.session).await?;
        Ok(runtime
            .teammates
            .board()
            .map(|board| (board.limits(runtime.session.cluster.now()), board.entries())))
    }

    pub async fn quarantines(&self, context: Option<&str>) -> Result<Vec<Quarantine>, Error> {
        let runtime = self.fleet.named(context).await?;
        runtime.teammates.read(&runtime.session).await.ok();
        runtime.quarantines()
    }

    pub async fn lift_quarantine(
        &self,
        context: Option<&str>,
        workload: &Target,
    ) -> Result<(), Error> {
        let runtime = self.fleet.named(context).await?;
        runtime.session.ensure_saving()?;
        decisions::lift_quarantine(&runtime, requested::locate(&runtime.session, workload)).await
    }
}
