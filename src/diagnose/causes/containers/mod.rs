//! A container that cannot start, exits, or stops working.

pub mod place;

crate::diagnose::cause::causes! {
    absent_file,
    absent_program,
    absent_setting,
    clean_exit,
    crash,
    image_pull,
    init_hangs,
    injected_proxy,
    no_permission,
    oom_killed,
    port_taken,
    post_start_hook,
    read_only_file,
    rejected_file,
    runtime_refusal,
    stale_state,
    wedged,
    wrong_platform,
}
