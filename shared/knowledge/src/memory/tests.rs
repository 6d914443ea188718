use std::num::NonZeroU32;

use assay_contracts::RunId;
use assay_contracts::memory::{Importance, MemoryChange, Recalled, SavedMemory};
use assay_contracts::spec::RunOptions;
use sea_orm::sea_query::Expr;
use serde_json::json;

use super::*;

const DAY: Millis = 86_400_000;

struct Home {
    database: Database,
    sealer: Sealer,
    settings: MemorySettings,
    tenant: TenantId,
    _folder: tempfile::TempDir,
}

impl Home {
    async fn new(most: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            database: Database::sqlite(&folder.path().join("test.db")).await.unwrap(),
            sealer: Sealer::from_keys(&"ab".repeat(32)).unwrap(),
            settings: MemorySettings { most_for_an_owner: NonZeroU32::new(most).unwrap(), ..Default::default() },
            tenant: TenantId::local(),
            _folder: folder,
        }
    }

    fn of<'a>(&'a self, user: &'a str, day: Millis) -> Memories<'a> {
        let Self { database, sealer, settings, tenant, .. } = self;
        Memories {
            database,
            sealer: Some(sealer),
            settings,
            tenant,
            user: Some(user),
            is_approver: false,
            now: day * DAY,
        }
    }
}

impl Memories<'_> {
    async fn note(&self, text: &str, importance: Importance) -> Result<SavedMemory> {
        self.add(Content { text: text.to_owned(), ..Content::default() }, MemoryScope::Personal, importance).await
    }

    async fn recalled(&self, words: &str, columns: &[String]) -> Vec<String> {
        let topic = Topic { words, vector: None, columns, tables: &[] };
        self.choose(&self.shelf(&**self.database).await.unwrap(), &topic).iter().map(Recalled::words).collect()
    }
}

#[tokio::test]
async fn a_memory_fades_with_disuse_and_more_slowly_with_age_unless_it_is_pinned() {
    let home = Home::new(10).await;
    let used = home.of("ada", 0).note("Margin is net of fees", Importance::Normal).await.unwrap().memory;
    let idle = home.of("ada", 0).note("Margin is in euros", Importance::Normal).await.unwrap().memory;
    home.of("ada", 0).note("The year starts in April", Importance::Pinned).await.unwrap();
    home.of("ada", 480).mark_used(std::slice::from_ref(&used.id)).await.unwrap();

    let later = home.of("ada", 480);
    assert_eq!(later.recalled("margin", &[]).await, ["The year starts in April", "Margin is net of fees"]);
    assert!((later.get(&used.id).await.unwrap().strength - 0.5f64.sqrt()).abs() < 1e-9);
    assert!(later.get(&idle.id).await.unwrap().faded);
    later.change(&idle.id, &MemoryChange::default()).await.unwrap();
    assert_eq!(later.recalled("who will leave?", &["Margin".to_owned()]).await[1], "Margin is in euros");
}

#[tokio::test]
async fn the_quota_evicts_the_weakest_of_its_owners_memories_and_never_a_pinned_one() {
    let home = Home::new(3).await;
    home.of("bo", 0).note("another's", Importance::Low).await.unwrap();
    for (day, text, importance) in
        [(0, "old", Importance::Normal), (0, "vital", Importance::High), (50, "slight", Importance::Low)]
    {
        assert_eq!(home.of("ada", day).note(text, importance).await.unwrap().evicted, []);
    }
    let ada = home.of("ada", 60);
    for (text, expected) in [("one", "slight"), ("two", "old"), ("three", "vital")] {
        let evicted = ada.note(text, Importance::Pinned).await.unwrap().evicted;
        assert_eq!(Vec::from_iter(evicted.iter().map(|it| it.text.as_str())), [expected]);
    }
    assert!(ada.note("four", Importance::High).await.unwrap_err().to_string().contains("unpin"));
    assert_eq!(ada.note("one", Importance::Pinned).await.unwrap().evicted, [], "a repeat takes no room");
    assert_eq!((ada.list().await.unwrap().len(), home.of("bo", 60).list().await.unwrap().len()), (3, 1));
}

#[tokio::test]
async fn a_memory_opens_only_for_its_owner_and_no_copy_opens_after_all_are_erased() {
    let home = Home::new(10).await;
    let (ada, bo, database) = (home.of("ada", 0), home.of("bo", 0), &*home.database);
    let id = ada.note("Revenue excludes refunds", Importance::Normal).await.unwrap().memory.id;
    bo.note("Mine", Importance::Normal).await.unwrap();
    assert!(bo.get(&id).await.is_err() && bo.erase(&id).await.is_err() && bo.recalled("revenue", &[]).await.is_empty());

    let give_to = async |owner: &str| {
        let row = Entity::update_many().filter(Column::Id.eq(id.as_str()));
        row.col_expr(Column::Owner, Expr::value(owner)).exec(database).await.unwrap();
    };
    give_to("bo").await;
    assert_eq!(bo.shelf(database).await.unwrap().unreadable, 1);
    give_to("ada").await;

    let copy = Entity::find().filter(Column::Id.eq(id.as_str())).one(database).await.unwrap().unwrap();
    assert_eq!(ada.erase_all(MemoryScope::Personal).await.unwrap(), 1);
    ada.note("Afresh", Importance::Normal).await.unwrap();
    Entity::insert(sea_orm::IntoActiveModel::into_active_model(copy)).exec_without_returning(database).await.unwrap();
    assert_eq!(ada.shelf(database).await.unwrap().unreadable, 1);
}

#[tokio::test]
async fn a_correction_is_offered_for_the_same_columns_until_it_is_taken_back() {
    let home = Home::new(10).await;
    let (ada, plain) = (home.of("ada", 0), RunOptions::default());
    let corrected: RunOptions = serde_json::from_value(json!({"exclude": ["duration"]})).unwrap();
    let names = |names: &str| Vec::from_iter(names.split(' ').map(String::from));
    let offered = async |columns: &str, options: &RunOptions| {
        let (made, offers) = ada.shelf(&*home.database).await.unwrap().corrections(&names(columns), options);
        (made.len(), Vec::from_iter(offers.iter().map(Recalled::words)))
    };
    ada.learn(&RunId::random(), &names("duration paid"), &ColumnCorrection::between(&plain, &corrected)).await.unwrap();
    assert_eq!(offered("Paid Duration", &plain).await, (0, vec!["leave out \"Duration\"".to_owned()]));
    assert_eq!(offered("duration paid", &corrected).await, (1, vec![]));
    assert_eq!(offered("duration paid more", &plain).await, (0, vec![]));

    ada.learn(&RunId::random(), &names("duration paid"), &ColumnCorrection::between(&corrected, &plain)).await.unwrap();
    assert_eq!(ada.list().await.unwrap(), []);
}

#[tokio::test]
async fn only_an_approver_replaces_what_another_told_the_team_and_then_under_their_own_name() {
    let home = Home::new(10).await;
    let tell = async |who: Memories<'_>, sql: &str| {
        let content = Content { text: "Margin?".to_owned(), sql: Some(sql.to_owned()), ..Content::default() };
        who.add(content, MemoryScope::Team, Importance::Normal).await.map(|saved| saved.memory.author)
    };
    tell(home.of("ada", 0), "SELECT net FROM sales").await.unwrap();
    let refusal = tell(home.of("bo", 0), "SELECT gross FROM sales").await.unwrap_err();
    assert!(refusal.to_string().contains("approver"), "{refusal}");
    let approver = Memories { is_approver: true, ..home.of("bo", 0) };
    assert_eq!(tell(approver, "SELECT gross FROM sales").await.unwrap(), "bo");
    assert_eq!(home.of("ada", 0).list().await.unwrap().len(), 1);
}
