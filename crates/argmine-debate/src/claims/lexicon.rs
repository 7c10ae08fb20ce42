//! The words by which a policy proposition is known. They were chosen with the `dev` half of `data/hashtags.csv`.

/// A list of words, or of phrases with hyphens for their spaces.
#[derive(Clone, Copy)]
pub(super) struct List(&'static str);

impl List {
    pub fn has(self, word: &str) -> bool {
        self.0.split_whitespace().any(|listed| listed == word)
    }

    pub fn opens(self, words: &[&str]) -> bool {
        let joined = words.join("-") + "-";
        self.0
            .split_whitespace()
            .any(|phrase| joined.strip_prefix(phrase).is_some_and(|rest| rest.starts_with('-')))
    }
}

/// Verbs that call for more of their object, or for it to stay.
pub(super) const FOR: List = List(
    "accept adopt allow approve arm believe boost bring build codify complete confirm conserve decriminalise \
    decriminalize defend double educate elect enact enforce enshrine establish expand extend feed finish fix free fund \
    give guarantee hire honour honor house implement improve increase insulate introduce invest join keep legalise \
    legalize let liberate maintain mandate open pardon pass pay permit preserve protect raise ratify rebuild reclaim \
    recognise recognize reelect reinstate rejoin release renew reopen require rescue respect restart restore retain \
    return revive rewild save secure stand subsidise subsidize support teach trust unblock unlock uphold vaccinate vote \
    wear welcome back",
);
/// Verbs that call for less of it, or for its end.
pub(super) const AGAINST: List = List(
    "abolish arrest ax axe ban block boycott break cancel cap cease censure close condemn convict criminalise criminalize \
    curb cut defeat defund delay demolish deport deregulate disarm disband dismantle dissolve ditch divest drain drop dump \
    eliminate end evict expel fight fire freeze ground halt impeach indict jail kill leave lift limit lock lower oppose \
    oust outlaw overturn pause phase postpone prevent prohibit prosecute punish recall reduce refuse reject remove repeal \
    rescind resist restrict reverse revoke sack sanction scrap seize shut slash slow stop suspend tax veto waive \
    withdraw",
);
/// Verbs that call for something else.
pub(super) const OTHER: List = List(
    "amend audit change charge clean compensate count demand ease electrify exempt flatten forgive help hold investigate \
    make overhaul publish put redistribute reform regulate relocate rename replace review simplify take unmask",
);
/// Of those, the ones that are as often a noun or an adjective, or open a motto.
pub(super) const DOUBTFUL: List = List(
    "arm back block break bring build cap change charge clean close complete count cut demand double drop fight fire \
    fix free fund give ground help hold house join keep kill leave let lift limit lock lower make open pass pay phase put \
    raise recall reform release rescue return review scrap slow stand support take tax trust vote welcome",
);
/// After a doubtful verb, these show that it is one.
pub(super) const OBJECT_OPENERS: List =
    List("the our all them their this these those every more him her its back down out up");
/// A tag that ends in one of these is a topic or an advertisement.
pub(super) const TOPIC_ENDINGS: List = List(
    "act advice alert awareness break card challenge club community culture day deal deals debate design festival game games \
    giveaway goals hearing ideas issues life list live month motivation music news night notes notice party photography \
    podcast policy quotes sale season series shipping show software stream team ticket tips tour tutorial update \
    updates vibes week weekend monday tuesday wednesday thursday friday saturday sunday",
);
/// What debates are about. These make a claim of a doubtful verb, or of a phrase with no verb.
pub(super) const POLICY: List = List(
    "abortion aid amnesty asylum austerity bail ban bans benefits bill bombs border borders brexit budget business \
    businesses care carers cars ceasefire censorship childcare children citizenship climate coal college control cops \
    corruption cuts debt democracy deportation deportations disarmament duty economy education election elections \
    equality evictions fare fares fee fees fracking freedom fuel funding gun guns health healthcare homes hospitals \
    housing id immigration impeachment income independence justice kids lanes law laws legal levy libraries lockdown \
    lockdowns mandate mandates mask masks medicare nukes nuclear nurses oil parking passports pay peace pension pensions \
    pipeline pipelines plastic police politics pollution poverty prison prisons profit quarantine racism rates \
    referendum reform refugees rent rents reparations rights sanctions school schools subsidies tariffs tax taxes \
    teachers tolls trade transit treaty troops tuition union unions vaccine vaccines vat violence vote votes voting wage \
    wages wall war wars water welfare workers",
);
/// Sayings and topics that open with one of the verbs.
pub(super) const IDIOMS: List = List(
    "back-to back-in break-the-internet carbon-tax close-up drop-the-beat drop-the-mic end-to end-zone end-credits end-times end-user give-thanks save-point fight-the-good fire-and \
    free-agents free-speech free-trade keep-calm keep-going keep-it-real keep-it-simple keep-the-faith let-it let-me \
    lock-down make-it make-money make-up no-filter open-source open-to raise-the-bar raise-the-roof save-the-date \
    save-the-day save-the-last save-money save-time stand-by-me stand-up-comedy stop-and stop-motion stop-loss take-me \
    tax-cuts tax-returns trust-the-process welcome-back welcome-to cancel-culture the-show",
);
/// Whole demands that follow no pattern, each with its sentence.
pub(super) const SLOGANS: [(&str, &str, bool); 9] = [
    ("stay home", "stay home", true),
    ("stay at home", "stay at home", true),
    ("mask up", "wear masks", true),
    ("masks on", "wear masks", true),
    ("masks off", "stop wearing masks", false),
    ("mask off", "stop wearing masks", false),
    ("wash your hands", "wash our hands", true),
    ("vote leave", "vote to leave", true),
    ("vote remain", "vote to remain", true),
];
/// Words that say nothing of what a claim is about.
pub(super) const FILLER: List = List(
    "a all an and at back damn down for from in it its more my now of off on our out please the their them this to \
    today up with your",
);
