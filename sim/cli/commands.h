/* The entry point of each command. argv[0] is the command name; the result is the exit status. */
#pragma once

int execute_run_command(int argc, char **argv);
int execute_compare_command(int argc, char **argv);
int execute_sweep_command(int argc, char **argv);
int execute_verify_command(int argc, char **argv);
int execute_report_command(int argc, char **argv);
int execute_check_command(int argc, char **argv);
int execute_explain_command(int argc, char **argv);
int execute_backtest_command(int argc, char **argv);
int execute_trace_command(int argc, char **argv);
int execute_init_command(int argc, char **argv);
int execute_schema_command(int argc, char **argv);
