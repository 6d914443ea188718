//! A question in plain words: a model proposes code, gates decide whether its result is evidence, and the model then
//! words the answer by reference to that result.
//!
//! ```text
//! look -> propose -> static checks -> execute -> gates -> tell -> claim gate
//!            ^--------- an error, or a suspicious result ---+
//! ```

mod briefing;
mod compute;
mod evidence;
mod telling;
mod ties;
mod tools;
mod veil;

use assay_agent::{Consulted, MEMORY_PROMPT, Progress, StageError, Terms, ToolUse, Unanswered, unfenced};
use assay_contracts::answer::{Clarification, TurnAnswer, TurnStatus};
use assay_contracts::budget::{Holder, Spent};
use assay_contracts::conversation::Activity;
use assay_contracts::library::ToolsFound;
use assay_contracts::llm::Tier;
use assay_contracts::record::Proposer;
use assay_sources::{Catalogue, Index};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::briefing::Notebook;
use self::compute::{Code, Verdict};
pub use self::evidence::reads_no_table;
use self::telling::Told;
use self::veil::Veil;
use crate::data::{Data, Effort};
use crate::narrative::Remarks;
use crate::result::{Computed, code_of};
use crate::work::{Outcome, Work};

const PLAN_PROMPT: &str = include_str!("../../prompts/plan.md");
const TOOLS_PROMPT: &str = include_str!("../../prompts/tools.md");
/// How often an error or a suspicious result goes back to the model.
const MOST_REPAIRS: usize = 3;
const MOST_LOOKS: usize = 2;
/// To find a tool, and to call it.
const MORE_LOOKS_WITH_TOOLS: usize = 2;
const MOST_OPTIONS: usize = 4;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Move {
    action: Action,
    #[serde(default)]
    sql: Option<String>,
    #[serde(default)]
    python: Option<String>,
    #[serde(default)]
    assumptions: Vec<String>,
    #[serde(default)]
    tables: Vec<String>,
    #[serde(default)]
    values: Vec<String>,
    #[serde(default)]
    message: Option<String>,
    #[serde(default)]
    options: Vec<String>,
    /// Null unless `context.tools_in_all` is given, like `tool`.
    #[serde(default)]
    find_tools: Option<String>,
    #[serde(default)]
    tool: Option<ToolUse>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Compute,
    Look,
    Clarify,
    CannotAnswer,
}

impl Move {
    fn code(&self) -> Code {
        let given =
            |text: &Option<String>| Some(unfenced(text.as_ref()?).trim().to_owned()).filter(|text| !text.is_empty());
        Code::new(given(&self.sql), given(&self.python), self.tool.clone())
    }
}

struct Inquiry<'a> {
    work: &'a Work<'a>,
    data: &'a Data<'a>,
    catalogue: &'a Catalogue,
    index: Index<'a>,
    veil: Veil<'a>,
    question: &'a str,
    terms: Terms<'a>,
    tools: ToolsFound,
}

pub async fn answer(work: &Work<'_>, data: &Data<'_>, question: &str, model: &str) -> Outcome<TurnAnswer> {
    let catalogue = &data.catalogue(Effort::Full).await?;
    let terms = Terms {
        model,
        tier: Tier::Strong,
        budget: work.spec.budget,
        user: Some(&work.spec.user),
        privacy: work.conversation.privacy,
        prompts: &work.spec.prompts,
        sources: vec![&work.spec_digest],
    };
    let (words, tables) = (briefing::topic(work), catalogue.tables.iter().map(|table| table.name.clone()).collect());
    let ((), tools) =
        futures::try_join!(work.recall(terms.asker(), words.clone(), tables), work.find_tools(terms.asker(), &words))?;
    let (index, veil) = (Index::new(catalogue), Veil::new(work, catalogue));
    Inquiry { work, data, catalogue, index, veil, question, terms, tools }.pursue().await
}

/// What the rounds so far have left: the last fault and what was looked at, never a transcript.
#[derive(Default)]
struct Rounds {
    notebook: Notebook,
    progress: Progress,
    repairs: usize,
    /// The last result that was sent back, though it is evidence. It stands if nothing better comes.
    doubted: Option<(Code, Computed)>,
    last_fault: (Code, String),
}

impl Rounds {
    /// False when the model has had its repairs, or goes in circles.
    fn send_back(&mut self, code: &Code, for_model: String, for_reader: String) -> bool {
        let is_hopeful = self.repairs < MOST_REPAIRS && self.progress.after(&for_model).is_ok();
        self.repairs += 1;
        self.notebook.rejected =
            json!({"sql": code.sql, "python": code.python, "tool": code.tool_call(), "reason": for_model});
        self.last_fault = (code.clone(), for_reader);
        is_hopeful
    }
}

impl Inquiry<'_> {
    async fn pursue(&self) -> Outcome<TurnAnswer> {
        let mut rounds = Rounds::default();
        let parts = [
            (PLAN_PROMPT, true),
            (TOOLS_PROMPT, self.tools.in_all > 0),
            (MEMORY_PROMPT, !self.work.remembered().is_empty()),
        ];
        let instructions =
            Vec::from_iter(parts.into_iter().filter_map(|(part, applies)| applies.then_some(part))).join("\n");
        for number in 1.. {
            self.work.is_now(Activity::Thinking).await?;
            let (step, compose) =
                (format!("plan {number}"), |bytes| self.plan_message(&rounds.notebook, number, bytes));
            let fault = match self.work.consult::<Move>(&step, &self.terms, &instructions, &compose).await? {
                Consulted::Replied(chosen) => match chosen.action {
                    Action::Clarify | Action::CannotAnswer => return Ok(self.decline(chosen)),
                    Action::Look if rounds.notebook.seen.len() < self.most_looks() => {
                        self.look(&chosen, &mut rounds.notebook).await?;
                        continue;
                    }
                    Action::Look => "there are no looks left; choose another action".to_owned(),
                    Action::Compute => match self.try_out(&chosen, &mut rounds).await? {
                        Round::Answered(answer) => return Ok(*answer),
                        Round::SentBack => continue,
                        Round::GivenUp => break,
                    },
                },
                Consulted::Unanswered(Unanswered::Malformed(reason)) => reason,
                Consulted::Unanswered(Unanswered::Final(reason)) => {
                    return Err(StageError::Rejected(format!("the language model could not be used: {reason}")));
                }
                Consulted::OverBudget(spent) => return Err(StageError::Rejected(out_of_budget(spent))),
            };
            if !rounds.send_back(&Code::default(), fault.clone(), fault) {
                break;
            }
        }
        match rounds.doubted {
            Some((_, computed)) => self.conclude(computed).await,
            None => Ok(given_up(rounds.last_fault)),
        }
    }

    fn most_looks(&self) -> usize {
        MOST_LOOKS + if self.tools.in_all > 0 { MORE_LOOKS_WITH_TOOLS } else { 0 }
    }

    async fn try_out(&self, chosen: &Move, rounds: &mut Rounds) -> Outcome<Round> {
        let code = chosen.code();
        let assumptions = self.remarks(&code.text()).assumptions(&chosen.assumptions);
        if let Some((_, computed)) = rounds.doubted.take_if(|(doubted, _)| *doubted == code) {
            let assumptions = if assumptions.is_empty() { computed.assumptions.clone() } else { assumptions };
            return Ok(Round::Answered(Box::new(self.conclude(Computed { assumptions, ..computed }).await?)));
        }
        if rounds.progress.first_try(&json!([code.sql, code.python, code.tool_call()])).is_err() {
            return Ok(Round::GivenUp);
        }
        self.work.is_now(Activity::Computing).await?;
        let (computed, objection) = match self.compute(&code).await? {
            Verdict::Fault { for_model, for_reader } => {
                return Ok(if rounds.send_back(&code, for_model, for_reader) {
                    Round::SentBack
                } else {
                    Round::GivenUp
                });
            }
            Verdict::Suspicious(computed, why) => {
                (Computed { assumptions, ..computed }, format!("the result is suspicious. {why}"))
            }
            Verdict::Sound(computed) => {
                let computed = Computed { assumptions, ..computed };
                match self.tell(&computed, rounds.repairs < MOST_REPAIRS).await? {
                    Told::Redo(why) => (computed, format!("having seen the result, you asked for a change: {why}")),
                    told => return Ok(Round::Answered(Box::new(self.publish(computed, told).await?))),
                }
            }
        };
        let goes_on = rounds.send_back(&code, objection, String::new());
        rounds.notebook.rejected["result"] = self.veil.preview(&computed.code(), &computed.rows, briefing::FEW_ROWS);
        rounds.doubted = Some((code, computed));
        Ok(if goes_on { Round::SentBack } else { Round::GivenUp })
    }

    /// For a result that can no longer be sent back.
    async fn conclude(&self, computed: Computed) -> Outcome<TurnAnswer> {
        let told = self.tell(&computed, false).await?;
        self.publish(computed, told).await
    }

    async fn publish(&self, mut computed: Computed, told: Told) -> Outcome<TurnAnswer> {
        let narrative = match told {
            Told::Narrative(narrative) => Some(narrative),
            Told::Nothing(why) => {
                computed.caveats.extend(why);
                None
            }
            Told::Redo(_) => None,
        };
        computed.into_answer(self.work, self.data, narrative).await
    }

    fn decline(&self, chosen: Move) -> TurnAnswer {
        let remarks = self.remarks("");
        let message = chosen.message.as_deref().and_then(|message| remarks.message(message));
        let options = remarks.suggestions(&chosen.options, MOST_OPTIONS);
        let writer = Some(if message.is_some() { Proposer::Model } else { Proposer::Playbook });
        let declined = TurnAnswer { status: TurnStatus::CannotAnswer, writer, ..TurnAnswer::default() };
        if chosen.action == Action::Clarify {
            let question =
                message.unwrap_or_else(|| "The question can be read in several ways. Which do you mean?".into());
            return TurnAnswer {
                text: question.clone(),
                clarification: Some(Clarification { question, options }),
                ..declined
            };
        }
        let text = format!("The data cannot answer this. {}", message.unwrap_or_default());
        TurnAnswer { text: text.trim_end().to_owned(), follow_ups: options, ..declined }
    }

    /// What a model's remarks may quote: the person, the code, and the names and dates of the schema.
    fn remarks(&self, code: &str) -> Remarks {
        let mut known = format!("{}\n{code}\n{}", self.work.said(), self.today());
        for table in &self.catalogue.tables {
            for column in &table.columns {
                let span = column.kind.is_moment().then(|| json!([column.least, column.greatest]));
                known += &format!("\n{} {} {}", table.name, column.name, span.unwrap_or(Value::Null));
            }
        }
        Remarks::quoting(&known)
    }
}

enum Round {
    Answered(Box<TurnAnswer>),
    SentBack,
    GivenUp,
}

/// No executed query, no answer.
fn given_up((code, fault): (Code, String)) -> TurnAnswer {
    let Code { sql, python, .. } = code;
    TurnAnswer {
        status: TurnStatus::CannotAnswer,
        text: format!(
            "No answer: the language model wrote no code that ran and passed the checks. The last fault was: {fault}. \
             Word the question another way, or give the SQL yourself."
        ),
        code: code_of(sql.as_deref(), python.as_deref()),
        sql,
        python,
        writer: Some(Proposer::Playbook),
        ..TurnAnswer::default()
    }
}

fn out_of_budget(Spent { holder, limit }: Spent) -> String {
    match holder {
        Holder::Run => format!(
            "another request could pass this conversation's budget of {limit}. Start a new conversation, or ask again \
             with a higher --max-cost, --max-tokens or --max-calls"
        ),
        Holder::User | Holder::Tenant => format!("{}; an operator can raise it", Spent { holder, limit }),
    }
}
