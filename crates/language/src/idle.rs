//! Words that change no answer, however a question uses them. They are tried last, so any name wins over them.
//!
//! A word belongs here only if it cannot narrow, negate, compare, count, date or place anything.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// Each also in its regular forms: -s, -ed, -ing.
const VERBS: &str = "
    advise aim analyse analyze answer appear appreciate arrive ask assess assist assume attempt base begin believe calculate call capture carry
    characterise characterize check choose cite clarify classify collect compile compose compute concern conclude confirm consider constitute
    construct consult create curate decide deduce deem deliver delimit demonstrate denote depict derive describe detail detect determine
    discover display document draft draw emerge employ enable encounter endure enquire establish estimate evaluate examine exhibit expect
    experience explain explore express extract face feature fetch figure focus furnish gather generate graph group guess help highlight hope identify
    illustrate imagine indicate infer inform inquire inspect intend interest interpret investigate involve judge learn locate log look manage mark
    measure mention monitor need note notice observe obtain occur offer outline output perform pinpoint plan plot possess prefer prepare
    present print proceed produce provide pull qualify quantify query question quote recall reckon recognise recognize record refer reflect regard
    register relate remember remind render reply report represent request require research retrieve return reveal review run scan search
    seem serve specify state study submit suffer suggest summarise summarize supply suppose survey suspect tabulate tend test treat try turn
    uncover understand undergo update utilise utilize verify view visualise visualize want watch wish witness wonder work write
     throw glance grab send
    fire trigger alert alarm page trip tell inform remind say claim insist enjoy boast clock post rack pile deal handle
    blow
    read hover notch strike";

/// Each also in the plural.
const NOUNS: &str = "
    account analysis answer archive article aspect assessment assignment attention audience basis blog book boss briefing case catalog chapter
    class client colleague collection condition context course curiosity customer dashboard detail dissertation document editor essay example exercise
    fact favor favour finding form format handover homework hydrology idea info information insight inquiry item job kind lecture manager manuscript matter
    meeting memo metric name newspaper overview pair paper piece postmortem presentation problem project publication purpose query question reader
    reanalysis regard reply request research response sake sense situation slide sort statement statistic stat story student study stuff subject
    supervisor task team term text thesis thing topic variable parameter way word worth
    grid
    territory terrain figure summary picture plot graph";

const OTHERS: &str = "
    able accordingly actual afraid ah alright altogether anybody anyone anyway anyways apparently appropriate asap available basically because bit
    briefly btw called cannot certainly cheers chosen clearly concretely correct correctly dear definitely directly drawn drew easily effectively eh em er
    essentially exactly fine firstly fyi gave given gives giving glad going gonna good gotta grateful great happy helpful hence her here him his
    hmm honestly hopefully however idk ideally im indeed interested interesting ive kinda knew knowing known knows lets literally ll lol made madam
    makes making maybe merely might mind mine must myself namely nice numerical numerically obviously oh ok okay ourselves particular particularly
    perhaps pls plz possible possibly practically probably properly quantitatively quite re ready relevant right said say saying says seeing sees
    shall she he should simple simply sir somehow someone something sometime sorry specifically specified still suitable sure taken takes taking
    telling tells thank therefore thereof think thinking thought though thus thx told took truly u um underwent understood undergone upon ur useful ve
    via wanna well whatever wherein whereby whom wrote written yeah yes yet your yours yourself
    threw thrown usage utilization utilisation util used consumption consumed consuming consume hiya  greetings excuse
    urgent urgently approx raw official officially real true people folks guys whole precisely doing
    anything left anyhow
    outside outdoor outdoors ambient local locally actually ground
    blown already
    struck ours
    instantaneous instant respond responded";

static WORDS: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let plural = |word: &str| match word.as_bytes() {
        [.., before, b'y'] if !b"aeiou".contains(before) => format!("{}ies", &word[..word.len() - 1]),
        [.., b's' | b'h' | b'o'] => format!("{word}es"),
        _ => format!("{word}s"),
    };
    let forms = |verb: &'static str| {
        let (stem, doubled) = (verb.trim_end_matches('e'), format!("{verb}{}", &verb[verb.len() - 1..]));
        let past = plural(verb).strip_suffix("ies").map_or(format!("{stem}ed"), |stem| format!("{stem}ied"));
        [verb.into(), plural(verb), past, format!("{stem}ing"), format!("{doubled}ed"), format!("{doubled}ing")]
    };
    let nouns = NOUNS.split_whitespace().flat_map(|noun| [noun.into(), plural(noun)]);
    VERBS.split_whitespace().flat_map(forms).chain(nouns).chain(OTHERS.split_whitespace().map(String::from)).collect()
});

pub(crate) fn is_idle(word: &str) -> bool {
    WORDS.contains(word)
}
