//! A game's own scorer, swapped while tickets wait.

use bevy_wonder::matchmaking::*;

use crate::rig::*;

struct Always(Result<Verdict, ScoreError>);

impl Scorer for Always {
    fn score(&mut self, _: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        verdicts.fill(self.0.clone()?);
        Ok(())
    }
}

fn set(rig: &mut Rig, label: &str, answer: Result<Verdict, ScoreError>) {
    let mut scorers = rig.world_mut().resource_mut::<Scorers>();
    scorers.set(id("duel"), label, Always(answer));
}

fn pair(queue: Queue, answer: Result<Verdict, ScoreError>) -> Rig {
    let mut rig = Rig::new([queue]);
    set(&mut rig, "first", answer);
    rig.send(solo("duel", "ash", 1500.0));
    rig.send(solo("duel", "misty", 1500.0));
    rig.wait(90);
    rig
}

#[test]
fn a_swap_takes_effect_at_once_and_the_match_records_its_scorer() {
    let mut rig = pair(duel(), Ok(Verdict::Veto));
    assert!(rig.matches().is_empty());
    set(&mut rig, "second", Ok(Verdict::Quality(0.75)));
    rig.wait(1);
    let game = rig.one_match();
    assert_eq!(
        (game.scored_by.as_deref(), game.quality),
        (Some("second"), Some(0.75))
    );
}

#[test]
fn a_failing_scorer_is_passed_over() {
    let game = pair(duel(), Err(ScoreError::new("broken"))).one_match();
    assert_eq!((game.scored_by.as_deref(), game.quality), (None, None));
}

#[test]
fn a_queue_can_hold_while_its_scorer_fails() {
    let mut careful = duel();
    careful.rules.on_failure = OnFailure::Hold;
    let mut rig = pair(careful, Ok(Verdict::Quality(f32::NAN)));
    assert_eq!(rig.live(), ["ash", "misty"]);
    rig.world_mut()
        .resource_mut::<Scorers>()
        .remove(&id("duel"));
    rig.wait(1);
    assert_eq!(rig.one_match().scored_by, None);
}
