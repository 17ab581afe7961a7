//! Many clients on one HTTP server during an ingest: the rate, the latency, the memory, and whether every answer is right.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use pincite_shared::process::{cores, eprint, write_atomically};
use pincite_shared::{Error, Result};
use serde_json::{Value, json};

use super::client::Process;
use super::figure::grouped;
use super::generated::Words;
use super::{Figure, Rig, Timings, rig, usage};

/// More than a core can embed in a second.
const PASSAGES_A_CORE_SECOND: usize = 60;
const QUERY_WORDS: usize = 8;
const MEMORY_SAMPLES: u32 = 4;

/// An answer that takes longer is lost.
const PATIENCE: Duration = Duration::from_secs(90);

#[derive(clap::Args)]
pub(super) struct Http {
    /// How many clients ask at once, each with a token of its own. Half use MCP, and half REST
    #[arg(long, value_name = "COUNT", default_value = "32")]
    clients: NonZeroUsize,
    /// For how long they ask
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    seconds: NonZeroUsize,
    /// The size of the collection at the start, in passages of one chunk
    #[arg(long, value_name = "CHUNKS", default_value = "10000")]
    size: NonZeroUsize,
}

/// What came of one client's questions.
#[derive(Default)]
struct Tally {
    timings: Vec<Duration>,
    wrong: Vec<String>,
    lost: Vec<String>,
}

impl Http {
    pub fn run(&self, rig: &Rig) -> Result<Vec<Figure>> {
        let (words, dir, size) = (Words::load()?, rig.fresh()?, self.size.get());
        let [data, old, new, tokens] = ["data", "old.jsonl", "new.jsonl", "tokens"].map(|name| dir.path().join(name));
        let texts: Vec<String> = (0..size + (self.seconds.get() + 10) * cores() * PASSAGES_A_CORE_SECOND)
            .map(|number| format!("REF-{number} {}", words.passage(number)))
            .collect();
        eprint(format!("Filling {} chunks", grouped(size)));
        write(&old, &texts, 0..size).and(write(&new, &texts, size..texts.len()))?;
        rig.fill(&data, &old)?;

        let secrets = (0..self.clients.get()).map(|number| token(rig, &data, &tokens, number));
        let secrets = secrets.collect::<Result<Vec<_>>>()?;
        let mut serve = rig.command("pincite", &data)?;
        let mut server = Process::start(serve.args(["serve", "--http", "127.0.0.1:0", "--tokens"]).arg(&tokens))?;
        let url = address(&mut server)?;
        let client = |(number, secret): (usize, &String)| Asker::new(&url, secret, number % 2 == 0, &texts);
        let askers: Vec<Asker> = secrets.iter().enumerate().map(client).collect();
        wait_for(&mut server, "the server did not load its model", |_| {
            askers[0].ask(0).ok().filter(|answer| answer["degraded"] != true)
        })?;

        let collection = rig.collection(&data)?;
        let filled = rig::chunks(&collection)?;
        let mut ingest = Process::start(rig.command("pincite-ingest", &data)?.arg(&new).stdout(Stdio::null()))?;
        let before = wait_for(&mut ingest, "the ingest stored nothing", |_| {
            rig::chunks(&collection).ok().filter(|chunks| *chunks > filled)
        })?;
        eprint(format!("{} clients ask for {} s", self.clients, self.seconds));
        let mut figures = self.load(&askers, server.child.id())?;
        if !ingest.is_running() {
            return Err(ingest.failure("the ingest ended before the clients did, which would flatter the figures"));
        }
        figures.push(Figure::new("Ingested meanwhile", (rig::chunks(&collection)? - before) as f64, "chunks"));
        Ok(figures)
    }

    /// Each client asks again as soon as it has its answer. One wrong or lost answer fails the run.
    fn load(&self, askers: &[Asker], server: u32) -> Result<Vec<Figure>> {
        let (started, period) = (Instant::now(), Duration::from_secs(self.seconds.get() as u64));
        let (mut memory, mut all) = (Vec::new(), Tally::default());
        std::thread::scope(|scope| {
            let spawn = |(first, asker)| {
                let numbers = (first..).step_by(askers.len()).map(|number| number % self.size);
                scope.spawn(move || Asker::keep_asking(asker, numbers.take_while(|_| started.elapsed() < period)))
            };
            let threads: Vec<_> = askers.iter().enumerate().map(spawn).collect();
            for moment in (1..=MEMORY_SAMPLES).map(|sample| period * sample / MEMORY_SAMPLES) {
                std::thread::sleep(moment.saturating_sub(started.elapsed()));
                let name = format!("Server's memory after {} s", moment.as_secs());
                memory.extend(usage::megabytes(server, "VmRSS").map(|size| Figure::new(name, size, "MB")));
            }
            for thread in threads {
                let tally = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                all.timings.extend(tally.timings);
                all.wrong.extend(tally.wrong);
                all.lost.extend(tally.lost);
            }
        });
        let (count, wrong, lost) = (all.timings.len(), all.wrong.len(), all.lost.len());
        if let Some(first) = all.wrong.first().or(all.lost.first()) {
            return Err(Error::unavailable(format!("of {count} answers, {wrong} were wrong and {lost} lost: {first}")));
        }
        let name = format!("{} HTTP clients during an ingest", self.clients);
        let mut figures = vec![Figure::new(&name, count as f64 / started.elapsed().as_secs_f64(), "searches/s")];
        figures.extend(Timings(all.timings).figures(&name));
        figures.push(Figure::new("Answers, none wrong or lost", count as f64, ""));
        Ok([figures, memory].concat())
    }
}

/// A client with a connection of its own.
struct Asker<'a> {
    agent: ureq::Agent,
    url: String,
    authorization: String,
    uses_mcp: bool,
    /// Every passage, stored or still to come, by its number.
    texts: &'a [String],
}

impl<'a> Asker<'a> {
    fn new(server: &str, secret: &str, uses_mcp: bool, texts: &'a [String]) -> Self {
        let agent = ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().into();
        let url = format!("{server}{}", if uses_mcp { "/mcp" } else { "/v1/tools/search_knowledge" });
        Self { agent, url, authorization: format!("Bearer {secret}"), uses_mcp, texts }
    }

    fn keep_asking(&self, numbers: impl Iterator<Item = usize>) -> Tally {
        let mut tally = Tally::default();
        for number in numbers {
            let started = Instant::now();
            let answer = self.ask(number);
            tally.timings.push(started.elapsed());
            match answer {
                Ok(answer) if is_right(&answer, number, self.texts) => {}
                Ok(answer) => tally.wrong.push(format!("REF-{number} gave {answer}")),
                Err(error) => tally.lost.push(format!("REF-{number} gave {error}")),
            }
        }
        tally
    }

    /// Asks for a passage by its identifier and its first words.
    fn ask(&self, number: usize) -> Result<Value, Box<dyn std::error::Error>> {
        let query = self.texts[number].split(' ').take(1 + QUERY_WORDS).collect::<Vec<_>>().join(" ");
        // Made-up vectors would not pass the threshold, and a refusal is less work than an answer.
        let mut body = json!({"query": query, "match_threshold": 0});
        if self.uses_mcp {
            let params = json!({"name": "search_knowledge", "arguments": body});
            body = json!({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params});
        }
        let request = self.agent.post(&self.url).header("Authorization", &self.authorization);
        let request = request.header("Accept", "application/json, text/event-stream").content_type("application/json");
        let mut reply: Value = serde_json::from_str(&request.send(body.to_string())?.body_mut().read_to_string()?)?;
        let data =
            reply.pointer_mut(if self.uses_mcp { "/result/structuredContent" } else { "/data" }).map(Value::take);
        data.ok_or_else(|| reply.to_string().into())
    }
}

/// Whether the model was used, the wanted passage is among the hits, and each hit quotes the passage that it names.
fn is_right(answer: &Value, wanted: usize, texts: &[String]) -> bool {
    let quoted = |hit: &Value| {
        let number: usize = hit["source"].as_str()?.split_once('#')?.1.parse().ok()?;
        texts.get(number)?.contains(hit["content"].as_str().filter(|text| !text.is_empty())?).then_some(number)
    };
    let numbers: Option<Vec<usize>> = answer["results"].as_array().and_then(|hits| hits.iter().map(quoted).collect());
    answer["degraded"] != true && numbers.is_some_and(|numbers| numbers.contains(&wanted))
}

fn write(file: &Path, texts: &[String], numbers: std::ops::Range<usize>) -> Result<()> {
    let mut lines = String::new();
    for number in numbers {
        let _ = writeln!(lines, "{}", json!({"_id": number.to_string(), "text": texts[number]}));
    }
    write_atomically(file, lines.as_bytes())
}

fn token(rig: &Rig, data: &Path, file: &Path, number: usize) -> Result<String> {
    let mut command = rig.command("pincite", data)?;
    command.args(["token", "create", "--agent", &format!("client-{number}"), "--tokens"]).arg(file);
    let output = command.output().map_err(Error::io("start", Path::new("pincite")))?;
    if !output.status.success() {
        return Err(Error::unavailable(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The URL of a server, once it listens.
pub(super) fn address(server: &mut Process) -> Result<String> {
    wait_for(server, "the server did not start", |server| {
        Some(server.log().split_once("Listening on ")?.1.split_once('\n')?.0.to_owned())
    })
}

/// Polls until `probe` gives something, or fails with the process's log.
fn wait_for<T>(process: &mut Process, failure: &str, mut probe: impl FnMut(&mut Process) -> Option<T>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe(process) {
            return Ok(found);
        }
        if !process.is_running() || Instant::now() > deadline {
            return Err(process.failure(failure));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_wrong_if_it_misses_its_passage_misquotes_one_or_is_degraded() {
        let texts = ["REF-0 otters".to_owned(), "REF-1 marmots".to_owned()];
        let answer = |source, content| json!({"results": [{"source": source, "content": content}]});
        assert!(is_right(&answer("old.jsonl#1", "marmots"), 1, &texts));
        assert!(!is_right(&answer("old.jsonl#0", "otters"), 1, &texts));
        assert!(!is_right(&answer("old.jsonl#1", "otters"), 1, &texts));
        assert!(!is_right(&json!({"results": []}), 1, &texts));
        let mut degraded = answer("old.jsonl#1", "marmots");
        degraded["degraded"] = true.into();
        assert!(!is_right(&degraded, 1, &texts));
    }
}
