// The answers of the server, as far as the page reads them.

export interface Status {
  version: string;
  backend: string;
  collection: string;
  description: string | null;
  model: string | null;
  documents: number;
  chunks: number;
  code_chunks: number;
  roots: Root[];
  problems: string[];
  indexing: boolean;
  message: string | null;
  caller: { agent: string | null; team: string | null; may_write: boolean };
}

export interface Root {
  name: string;
  path: string;
  files: number;
  documents: number;
  complete: boolean;
  stale: string[];
  failed: { source: string; reason: string }[];
}

export interface Citation {
  source: string;
  start_line?: number;
  end_line?: number;
  page?: number;
}

export interface Hit extends Citation {
  title: string;
  content: string;
  similarity: number;
  category: string;
  tags: string[];
  context?: string;
  symbol?: { kind: string; language: string };
  stale?: boolean;
}

export interface Answer {
  results: Hit[];
  message?: string;
  degraded?: boolean;
  indexing?: boolean;
}

export interface Excerpt {
  title: string;
  content: string;
  start_line: number;
  end_line: number;
  total_lines: number;
  next?: { start_line: number };
  stale?: boolean;
}

export interface Count {
  name: string;
  documents: number;
}

export interface Sources {
  document_count: number;
  roots: Count[];
  categories: Count[];
  tags: Count[];
  metadata: Record<string, Count[]>;
  documents?: { source: string; title: string }[];
}

export interface Note {
  id: number;
  task_code: string;
  author_agent_name: string;
  created_at: string;
  knowledge_type: string;
  title: string;
  body: string;
  tags: string[];
  visibility: string;
  parent_knowledge_id?: number | null;
  confidence_score?: number | null;
  artifacts?: object | null;
  sources?: string[];
  needs_review?: boolean;
}

/** A note without its body. */
export type Brief = Pick<
  Note,
  "id" | "task_code" | "author_agent_name" | "created_at" | "knowledge_type" | "title" | "visibility"
>;

export interface Graph {
  nodes: Brief[];
  total_count: number;
  edges: { source: number; target: number; type: "parent_child" | "shared_tag" }[];
  truncated?: boolean;
}

export interface Proposal {
  id: string;
  title: string;
  summary: string | null;
  tasks: { done: number; total: number };
  valid: boolean;
  errors?: string[];
}

export interface ProjectState {
  name: string | null;
  health: string;
  issues: unknown[];
  health_warnings: unknown[];
  systems: unknown;
  current_task: string | null;
  constraints?: unknown;
  age_seconds: number | null;
}

export interface Tier {
  tier: string;
  memory_count: number;
  tokens: number;
  memories: { name: string; tokens: number }[];
}

/** Each tool's data, by the tool's name. */
export interface Tools {
  search_knowledge: Answer;
  search_code: Answer;
  get_document: Excerpt;
  list_sources: Sources;
  get_knowledge: { knowledge_objects: Note[]; total_count: number; next_offset?: number };
  search_knowledge_objects: { results: { knowledge: Note; snippet: string }[]; message?: string };
  get_knowledge_graph: Graph;
  get_project_state: {
    state: ProjectState | null;
    index: { status: string; document_chunks?: number; code_chunks?: number; error?: string };
    editor: { mcp_port: number; reachable: boolean } | null;
    warnings?: string[];
  };
  load_memory_tier: {
    tiers?: Tier[];
    memory_count?: number;
    total_tokens?: number;
    memories?: { name: string; content: string }[];
    next_offset?: number;
    warnings?: string[];
  };
  get_persona: { available?: string[]; persona: { title: string; content: string } | null; warnings?: string[] };
  browse_openspec: {
    total?: number;
    items?: Proposal[];
    item?: { documents: Record<string, string> };
    warnings?: string[];
  };
}

/** What a view is given. */
export interface Context {
  /** The part of the address after `?`. */
  params: URLSearchParams;
  /** Aborted when the user leaves the view. */
  signal: AbortSignal;
  /** The server's status when the page was opened. */
  status: Status;
  tools: Set<string>;
}
