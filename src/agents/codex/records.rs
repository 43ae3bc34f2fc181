//! The types of record that Codex's schema has, or has had. The common ones come first.

#[rustfmt::skip]
pub const RECORDS: &[&str] = &[
    "response_item", "event_msg", "token_usage_record", "turn_context", "session_meta", "compacted",
    "agent_response_observation", "dynamic_tools_updated", "external_input", "inter_agent_communication",
    "inter_agent_communication_metadata", "realtime_item", "retained_context", "security_risk_score",
    "world_state",
];

/// The types of payloads and of their items. A migration turns one into the other.
#[rustfmt::skip]
pub const PAYLOADS: &[&str] = &[
    "token_count", "function_call", "function_call_output", "reasoning", "message", "agent_message",
    "custom_tool_call", "custom_tool_call_output", "task_started", "task_complete", "turn_aborted",
    "user_message", "UserMessage", "exec_command_end", "CommandExecution", "patch_apply_end", "FileChange",
    "mcp_tool_call_end", "McpToolCall", "sub_agent_activity", "SubAgentActivity", "entered_review_mode",
    "EnteredReviewMode", "exited_review_mode", "ExitedReviewMode", "context_compacted", "ContextCompaction",
    "web_search_call", "web_search_end", "WebSearch", "Extension", "ImageView", "image_generation_call",
    "local_shell_call", "thread_goal_updated", "turn_started", "turn_complete",
    // These repeat what another record says, or say nothing of an action.
    "agent_reasoning", "AgentMessage", "Reasoning", "CollabAgentToolCall", "DynamicToolCall",
    "FunctionCallOutput", "HookPrompt", "ImageGeneration", "Plan", "Sleep", "additional_tools",
    "agent_reasoning_raw_content", "collab_agent_interaction_end", "collab_agent_spawn_end", "collab_close_end",
    "collab_resume_end", "collab_waiting_end", "compaction", "compaction_summary", "compaction_trigger",
    "configuration_update", "context_compaction", "dynamic_tool_call_request", "dynamic_tool_call_response",
    "error", "ghost_snapshot", "guardian_assessment", "image_generation_end", "raw_response_completed",
    "thread_name_updated", "thread_rolled_back", "thread_settings_applied", "tool_search_call",
    "tool_search_output", "undo_completed", "view_image_tool_call",
];

/// These are items even in a log that has none for its commands.
pub const LONE_ITEMS: &[&str] = &["Plan", "Extension", "Sleep", "SubAgentActivity", "FunctionCallOutput"];
