//! How a signature is put on a page. `verify` repeats it, so the wording belongs to the run folder's format.

use crate::report::SIGNATURE_SLOT;
use crate::result::Signature;

impl Signature {
    /// None unless the page has exactly one place for the signature.
    pub fn stamp(&self, page: &str) -> Option<String> {
        let day = self.at.split('T').next().unwrap_or_default();
        let (name, day) = (as_text(&self.by), as_text(day));
        let sentence = if self.automatic {
            format!("No person has checked this report. It was signed automatically for {name} on {day}, with --yes.")
        } else {
            format!("Signed by {name} on {day}.")
        };
        (page.matches(SIGNATURE_SLOT).count() == 1).then(|| page.replace(SIGNATURE_SLOT, &sentence))
    }
}

/// Character references mean the same in HTML and in Markdown.
fn as_text(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_alphanumeric() || " .-".contains(c) { c.to_string() } else { format!("&#{};", u32::from(c)) })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Digest;

    fn signed_by(by: &str) -> Signature {
        Signature {
            by: by.to_owned(),
            at: "2030-01-02T03:04:05Z".to_owned(),
            automatic: false,
            draft: Digest::of("draft"),
        }
    }

    #[test]
    fn a_name_stays_text_and_the_rest_of_the_page_is_untouched() {
        let page = signed_by("<b>[é]").stamp(&format!("before {SIGNATURE_SLOT} after")).unwrap();
        assert_eq!(page, "before Signed by &#60;b&#62;&#91;é&#93; on 2030-01-02. after");
    }

    #[test]
    fn a_page_needs_exactly_one_slot() {
        assert_eq!(signed_by("a").stamp("none"), None);
        assert_eq!(signed_by("a").stamp(&SIGNATURE_SLOT.repeat(2)), None);
    }
}
