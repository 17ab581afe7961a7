//! Servers that clients start from a project's committed file: in the wrong folder, and in several checkouts.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, eventually, sources};

fn git(sandbox: &Sandbox, line: &str) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]);
    let output = git.args(line.split(' ')).current_dir(sandbox.path("app")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// A repository `app` whose client file is committed, and the arguments of its entry.
fn project(client: &str, flags: &[&str]) -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    sandbox.write("app/docs/guide.md", "Otters float.\n");
    sandbox.write("app/src/pool.py", "def swim():\n    return 'otters'\n");
    sandbox.write("home/diary.md", "Otters, in my diary.\n");
    sandbox.run("pincite", &[&["setup", client, "--write"], flags].concat()).expect_status(0);
    let read = |file| fs::read_to_string(sandbox.path(file)).unwrap();
    let arguments = match client {
        "codex" => json!(read("app/.codex/config.toml").parse::<toml::Table>().unwrap())["mcp_servers"].clone(),
        _ => read("app/.mcp.json").parse::<Value>().unwrap()["mcpServers"].clone(),
    };
    for line in ["init -q", "add .", "commit -qm first"] {
        git(&sandbox, line);
    }
    (sandbox, serde_json::from_value(arguments["pincite"]["args"].clone()).unwrap())
}

fn start(sandbox: &Sandbox, arguments: &[String], folder: &str, project: Option<&str>) -> Server {
    let mut command = sandbox.command("pincite", &arguments.iter().map(String::as_str).collect::<Vec<_>>());
    command.current_dir(sandbox.path(folder)).env_remove("CLAUDE_PROJECT_DIR");
    command.envs(project.map(|project| ("CLAUDE_PROJECT_DIR", sandbox.path(project))));
    Server::start(command)
}

/// The sources that have the word "otters", once the server has indexed its folder.
fn otters(server: &mut Server) -> Vec<String> {
    let answer = eventually("it is indexed", || Some(server.search("otters")).filter(|it| it["indexing"] != true));
    sources(&answer).into_iter().map(Into::into).collect()
}

#[test]
fn a_server_that_starts_in_the_wrong_folder_finds_its_project_or_indexes_nothing() {
    for (client, flags, is_of_earlier_release) in [
        ("claude-code", &["--project", "app"][..], true),
        ("codex", &["--workspace", "app", "--collection", "mine"][..], false),
    ] {
        let (sandbox, mut arguments) = project(client, flags);
        arguments.retain(|argument| !is_of_earlier_release || argument != "--find-project");
        let mut lost = start(&sandbox, &arguments, "home", None);
        let answer = lost.search("otters");
        assert!(answer["message"].as_str().unwrap().contains("outside the project"), "{answer}");
        for (folder, project) in [("app/docs", None), ("home", Some("app"))] {
            assert_eq!(otters(&mut start(&sandbox, &arguments, folder, project)), ["app/docs/guide.md"]);
        }
        assert_eq!(lost.call("list_sources", &json!({}))["roots"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn each_checkout_sees_its_own_files_and_all_share_notes_and_put_documents() {
    let (sandbox, arguments) = project("claude-code", &["--project", "app"]);
    for line in ["worktree add -q ../branch", "worktree add -q trees/inner", "clone -q . ../clone"] {
        git(&sandbox, line);
    }
    sandbox.write("branch/docs/guide.md", "Otters dive.\n");
    let mut main = start(&sandbox, &arguments, "app", None);
    assert_eq!(otters(&mut main), ["app/docs/guide.md"]);
    main.call("put_document", &json!({"source": "log", "content": "Badgers dig."}));
    let note = json!({"task_code": "T", "title": "Float", "body": "They float.", "knowledge_type": "decision",
                      "sources": ["docs/guide.md:1-1"]});
    main.call("create_knowledge", &note);

    for (folder, root) in [("branch", "branch"), ("app/trees/inner", "inner"), ("clone", "clone")] {
        let mut server = start(&sandbox, &arguments, folder, None);
        assert_eq!(otters(&mut server), [format!("{root}/docs/guide.md")]);
        assert_eq!(sources(&server.search("badgers")), ["log"]);
        let own = server.call("get_document", &json!({"source": "docs/guide.md"}));
        assert_eq!(own["source"], format!("{root}/docs/guide.md"));
        server.refused("get_document", &json!({"source": "app/docs/guide.md"}), "NOT_FOUND");
        assert_eq!(server.call("list_sources", &json!({}))["roots"], json!([{"name": root, "documents": 2}]));
        assert_eq!(server.call("search_code", &json!({"query": "swim", "uses": true}))["uses"]["total"], 1);
        let code = server.call("search_code", &json!({"query": "swim"}));
        assert!(sources(&code) == [format!("{root}/src/pool.py")] && !code.to_string().contains("app/"), "{code}");
        let context = server.call("search_with_context", &json!({"query": "edit", "file_path": "docs/guide.md"}));
        assert_eq!(context["notes"][0]["title"], "Float", "{context}");
        assert_eq!(context["notes"][0]["needs_review"] == true, root == "branch", "{context}");
    }
    assert_eq!(otters(&mut main), ["app/docs/guide.md"]);
}

#[test]
fn a_workspace_does_not_see_a_worktree_that_was_removed_but_sees_other_folders() {
    let (sandbox, arguments) = project("codex", &["--workspace", "app", "--collection", "mine"]);
    git(&sandbox, "worktree add -q ../branch");
    sandbox.write("branch/docs/guide.md", "Otters dive.\n");
    assert_eq!(otters(&mut start(&sandbox, &arguments, "branch", None)), ["branch/docs/guide.md"]);
    git(&sandbox, "worktree remove --force ../branch");
    sandbox.ingest(&["home", "--collection", "mine", "--no-wait"]);
    let mut found = otters(&mut start(&sandbox, &arguments, "app", None));
    found.sort();
    assert_eq!(found, ["app/docs/guide.md", "home/diary.md"]);
}
