//! Checks that the lines of an output agree on each node's rank.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::expected::{Expected, Life, NodeName, mentions};
use super::search::{Outcome, Puzzle};
use super::{Finding, FindingKind, Seen};

/// Adds to `findings`, and gives remarks on what could not be decided.
pub(super) fn check(
    expected: &Expected,
    seen: &[Seen],
    one_node_a_rank: bool,
    findings: &mut Vec<Finding>,
) -> Vec<String> {
    let has_right_lines = findings.is_empty();
    let mut lives = BTreeMap::<NodeName, Vec<&Life>>::new();
    expected
        .lives
        .iter()
        .filter(|life| !life.mentions.is_empty())
        .for_each(|life| lives.entry(life.name).or_default().push(life));
    let claims = claims(expected, seen);
    let mut remarks = Vec::new();
    let mut placed = Vec::new();
    for (name @ (role, id), lives) in &lives {
        let Some(claims) = claims.get(name) else { continue };
        if let [life] = lives[..] {
            placed.push((life, agreed_rank(expected, life, claims, findings)));
        } else if has_right_lines {
            match Puzzle::new(expected, lives.clone(), |_| claims).solve(None) {
                Outcome::Solved(ranks) => placed.extend(lives.iter().copied().zip(ranks)),
                Outcome::Undecided => remarks.push(format!(
                    "the ranks of {role} {id} were not checked: it rejoins too often"
                )),
                Outcome::Impossible => {
                    let reason = format!(
                        "{role} {id} joins {} times, and no rank for each stay fits its lines",
                        lives.len()
                    );
                    findings.push(wrong(*lives[0].lines.start(), None, reason));
                }
            }
        }
    }
    if one_node_a_rank && let Some(clash) = first_clash(&mut placed) {
        // The stays of a rejoining id may fit their lines in another way too.
        let (settled, open): (Vec<_>, Vec<_>) =
            placed.into_iter().partition(|(life, _)| lives[&life.name].len() == 1);
        let open =
            Puzzle::new(expected, open.into_iter().map(|(life, _)| life).collect(), |name| {
                &claims[&name]
            });
        match first_clash(&mut settled.clone()).map_or_else(|| Err(open.solve(Some(&settled))), Ok)
        {
            Ok(certain) => findings.push(certain),
            Err(Outcome::Impossible) => findings.push(clash),
            Err(Outcome::Undecided) => {
                remarks.push("one node a rank was not checked: ids rejoin too often".to_owned())
            }
            Err(Outcome::Solved(_)) => {}
        }
    }
    remarks
}

/// A line that gives a node's rank.
pub(super) type Claim<'a> = (u64, &'a Seen);

fn claims<'a>(expected: &Expected, seen: &'a [Seen]) -> HashMap<NodeName, Vec<Claim<'a>>> {
    let mut claims = HashMap::<_, Vec<_>>::new();
    for seen in seen {
        let Some(key) = expected.keys.get(seen.key) else { continue };
        for (&(role, place), rank) in mentions(key.kind).iter().zip(seen.ranks) {
            if let Some((id, rank)) = key.numbers[place].zip(rank) {
                claims.entry((role, id)).or_default().push((rank, seen));
            }
        }
    }
    claims
}

/// The rank that most lines give a node. Each line that gives another is wrong.
fn agreed_rank(
    expected: &Expected,
    life: &Life,
    claims: &[Claim<'_>],
    findings: &mut Vec<Finding>,
) -> u64 {
    let mut votes = HashMap::<u64, usize>::new();
    claims.iter().for_each(|&(rank, _)| *votes.entry(rank).or_default() += 1);
    let agreed = claims
        .iter()
        .rev()
        .map(|&(rank, _)| rank)
        .max_by_key(|rank| votes[rank])
        .expect("there is a claim");
    if votes.len() > 1 {
        let event_of: HashMap<_, _> = life
            .mentions
            .iter()
            .rev()
            .map(|&due| (expected.due[due].key, expected.due[due].event_line))
            .collect();
        let (role, id) = life.name;
        for &(rank, seen) in claims.iter().filter(|&&(rank, _)| rank != agreed) {
            let reason =
                format!("{role} {id} is on rank {rank} here, and on rank {agreed} elsewhere");
            findings.push(wrong(
                event_of.get(&seen.key).copied().unwrap_or(*life.lines.start()),
                Some(seen),
                reason,
            ));
        }
    }
    agreed
}

/// The first join onto a rank that is taken. It sorts `placed` by the line of the join.
fn first_clash(placed: &mut [(&Life, u64)]) -> Option<Finding> {
    placed.sort_by_key(|(life, _)| *life.lines.start());
    let mut tenants = HashMap::<u64, &Life>::new();
    placed.iter().find_map(|&(life, rank)| {
        let tenant = tenants
            .insert(rank, life)
            .filter(|tenant| tenant.lines.contains(life.lines.start()))?;
        let ((role, id), (other_role, other_id)) = (life.name, tenant.name);
        let reason =
            format!("{role} {id} joins on rank {rank}, where {other_role} {other_id} still is");
        Some(wrong(*life.lines.start(), None, reason))
    })
}

fn wrong(event_line: u64, seen: Option<&Seen>, reason: String) -> Finding {
    Finding {
        kind: FindingKind::Wrong,
        event_line: Some(event_line),
        expected: None,
        found: seen.map(|seen| seen.source.clone()),
        reason: Some(reason),
    }
}
