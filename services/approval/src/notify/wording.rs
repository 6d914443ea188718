//! A notification in words, for Slack and for e-mail. The goal is the only text of a user's in it.

use assay_contracts::channel::{Happening, Notification};
use assay_contracts::oversight::Pause;
use serde_json::json;

use crate::links::LIFETIME_DAYS;

const GOAL_IN_SUBJECT: usize = 60;
const GOAL_IN_BODY: usize = 300;

fn headline(Notification { happening, data, .. }: &Notification) -> String {
    let run = data.run.as_ref().map_or("", |run| run.as_str());
    let wanted = match data.pause {
        None => "an answer to its question".to_owned(),
        Some(Pause::Overspend) => "a decision on its budget".to_owned(),
        Some(pause) => format!("approval of its {pause}"),
    };
    match happening {
        Happening::Opened => format!("Run {run} waits for {wanted}"),
        Happening::Escalated => format!("Overdue: run {run} still waits for {wanted}"),
        Happening::Expired => format!("Run {run} has expired without {wanted}"),
        Happening::Decided => format!("Run {run} no longer waits for {wanted}"),
        Happening::Published => format!("The report of run {run} is published"),
        Happening::Withdrawn => format!("The report of run {run} was withdrawn"),
        Happening::Superseded => format!("The report of run {run} was superseded"),
        Happening::Test => "This is a test of a channel".to_owned(),
    }
}

/// With no line break, so that it can pass for neither a header nor one of the message's own lines.
fn goal(notification: &Notification, longest: usize) -> Option<String> {
    let turns_direction = |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_gap = |letter: char| letter.is_whitespace() || letter.is_control() || turns_direction(letter);
    let words = notification.data.goal.as_ref()?.split(is_gap).filter(|word| !word.is_empty());
    let line = Vec::from_iter(words).join(" ");
    Some(line.char_indices().nth(longest).map_or(line.clone(), |(end, _)| format!("{}…", &line[..end])))
}

pub fn slack(notification: &Notification) -> String {
    // These three are all that Slack has for links and mentions.
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let data = &notification.data;
    let mut lines = vec![format!("*{}*", headline(notification))];
    lines.extend(goal(notification, GOAL_IN_BODY).map(|goal| format!("Goal: “{}”", escaped(&goal))));
    lines.extend(data.link.iter().map(|link| format!("<{}|Review and decide>", escaped(link))));
    lines.extend(data.url.iter().map(|url| format!("<{}|Open the run>", escaped(url))));
    json!({"text": lines.join("\n"), "unfurl_links": false, "unfurl_media": false}).to_string()
}

/// The subject and the body.
pub fn email(notification: &Notification) -> (String, String) {
    let (headline, data) = (headline(notification), &notification.data);
    let about = goal(notification, GOAL_IN_SUBJECT).map(|goal| format!(": {goal}")).unwrap_or_default();
    let mut parts = vec![format!("{headline}.")];
    parts.extend(goal(notification, GOAL_IN_BODY).map(|goal| format!("Its goal: “{goal}”")));
    parts.extend(data.link.iter().map(|link| {
        format!(
            "Review it, and decide:\n{link}\n\nOpening that link decides nothing. It acts in your name, once, within \
             {LIFETIME_DAYS} days, so do not forward it."
        )
    }));
    parts.extend(data.url.iter().map(|url| format!("The run's page:\n{url}")));
    (format!("[Assay] {headline}{about}"), parts.join("\n\n") + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn about(goal: &str) -> Notification {
        let data = json!({"tenant": "acme", "run": "r1", "goal": goal, "pause": "plan", "link": "https://a.example/x"});
        serde_json::from_value(json!({"type": "request.opened", "timestamp": "", "data": data})).unwrap()
    }

    #[test]
    fn a_goal_cannot_mention_link_or_add_a_line_in_slack() {
        let message: serde_json::Value = serde_json::from_str(&slack(&about("<!channel> R&D\n<x|Approve>"))).unwrap();
        let expected = "*Run r1 waits for approval of its plan*\nGoal: “&lt;!channel&gt; R&amp;D &lt;x|Approve&gt;”\n\
                        <https://a.example/x|Review and decide>";
        assert_eq!(message["text"], expected);
    }

    #[test]
    fn a_subject_is_one_short_line() {
        let (subject, _) = email(&about(&format!("Why?\r\nBcc: x@example.com\u{2028}\u{202e}{}", "é".repeat(500))));
        assert!(subject.starts_with("[Assay] Run r1 waits for approval of its plan: Why? Bcc: x@example.com éé"));
        assert!(subject.ends_with("é…") && subject.chars().count() < 120, "{subject}");
    }
}
