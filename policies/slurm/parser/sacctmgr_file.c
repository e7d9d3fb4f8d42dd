#include "policies/slurm/parser/sacctmgr_file.h"

#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/token_list.h"

typedef enum {
    ENTITY_CLUSTER,
    ENTITY_ACCOUNT,
    ENTITY_USER,
    ENTITY_QOS,
    ENTITY_PARENT
} SacctmgrEntity;

/* In the order of SacctmgrEntity. */
constexpr char ENTITY_NAMES[] = "Cluster Account User QOS Parent";

typedef struct {
    RecordMap accounts, qos;
    GHashTable *associations_by_user;   /* from user name to a GPtrArray of association records */
    GHashTable *account_by_association; /* from association record to account record */
    ConfigNode *parent_account;         /* the account of the dump's last Parent line */
    const char *cluster_name; /* from the dump's first Cluster line, interned; or nullptr */
    FileLocation location;    /* of the current line */
    Error *error;
} SacctmgrParser;

/* Record operations, shared by dumps and scripts */

/* Slurm stores account and QOS names in lower case. */
static ConfigNode *find_or_add_record(RecordMap *records, const char *name, FileLocation location)
{
    ConfigNode *record = record_map_find(records, name);
    if (record)
        return record;
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    return record_map_add(records, lower_name, config_new(CONFIG_MAP, location));
}

/* Sets the error and returns nullptr if the account is undefined. */
static ConfigNode *require_account(SacctmgrParser *parser, const char *name)
{
    ConfigNode *account = record_map_find(&parser->accounts, name);
    if (!account)
        set_input_error(parser->error, parser->location, "account '%.80s' has not been defined",
                        name);
    return account;
}

/* Returns the record of a cluster, QOS or account. A cluster's record is the root account. If
 * `parent` is not nullptr, the account is created or moved under `parent`; otherwise the account
 * must exist. */
static ConfigNode *resolve_record(SacctmgrParser *parser, SacctmgrEntity entity, const char *name,
                                  const ConfigNode *parent)
{
    if (entity == ENTITY_CLUSTER)
        return require_account(parser, "root");
    if (entity == ENTITY_QOS)
        return find_or_add_record(&parser->qos, name, parser->location);
    if (!parent)
        return require_account(parser, name);
    ConfigNode *account = find_or_add_record(&parser->accounts, name, parser->location);
    if (!g_str_equal(account->key, "root"))
        config_set(account, "Parent", config_new_scalar(parent->key, parser->location));
    return account;
}

/* The record's key is "user", or "user/partition" if `partition` is not nullptr. */
static ConfigNode *find_or_add_association(SacctmgrParser *parser, const char *user_name,
                                           ConfigNode *account, const char *partition)
{
    g_autofree char *user = g_ascii_strdown(user_name, -1);
    g_autofree char *key = g_strjoin("/", user, partition, nullptr);
    GPtrArray *records = g_hash_table_lookup(parser->associations_by_user, user);
    if (!records) {
        records = g_ptr_array_new();
        g_hash_table_insert(parser->associations_by_user, g_steal_pointer(&user), records);
    }
    for (guint i = 0; i < records->len; i++) {
        ConfigNode *record = records->pdata[i];
        if (g_hash_table_lookup(parser->account_by_association, record) == account &&
            g_str_equal(record->key, key))
            return record;
    }
    ConfigNode *users = slurm_record_ensure_map(account, "Users", parser->location);
    ConfigNode *record = config_append(users, config_new(CONFIG_MAP, parser->location));
    record->key = g_steal_pointer(&key);
    g_ptr_array_add(records, record);
    g_hash_table_insert(parser->account_by_association, record, account);
    return record;
}

/* Returns the value of the first "Key=value" in `pairs` whose key is in `keys`, or nullptr. */
static const char *find_value(char **pairs, const char *keys)
{
    for (; *pairs; pairs++) {
        g_autofree char *key = g_strndup(*pairs, strcspn(*pairs, "="));
        if (strchr(*pairs, '=') && token_list_contains(keys, key))
            return *pairs + strlen(key) + 1;
    }
    return nullptr;
}

/* Encodes sacctmgr's += or -=: returns `old_list`, followed by each token of `operand` with the
 * prefix `sign`, as in "a,+b,+c". */
static char *format_list_edit(const char *old_list, char sign, const char *operand)
{
    GString *text = g_string_new(old_list);
    g_auto(GStrv) tokens = token_list_split(operand);
    for (char **token = tokens; *token; token++)
        g_string_append_printf(text, "%s%c%s", text->len ? "," : "", sign, *token);
    return g_string_free(text, false);
}

static bool apply_pair(SacctmgrParser *parser, ConfigNode *record, const SlurmSchema *schema,
                       const char *pair)
{
    g_autofree char *name = g_strstrip(g_strndup(pair, strcspn(pair, "=")));
    const char *value = strchr(pair, '=');
    if (!value || !*name)
        return set_input_error(parser->error, parser->location, "expected Key=value, not '%.80s'",
                               pair);
    value++;
    if (token_list_contains("Name Names Account Accounts", name))
        return true;
    char *last_char = name + strlen(name) - 1, sign = *last_char;
    bool is_list_edit = sign == '+' || sign == '-';
    if (is_list_edit)
        *last_char = '\0';
    const SlurmKey *key = slurm_schema_find_key(schema, name);
    if (!key)
        return slurm_record_set(record, schema, name, value, parser->location, parser->error);

    g_autofree char *canonical_name = slurm_key_copy_canonical_name(key);
    g_autofree char *edited_list =
        is_list_edit ? format_list_edit(config_get_text(record, canonical_name), sign, value)
                     : nullptr;
    g_autoptr(ConfigNode) old_items =
        key->shape == KEY_SHAPE_ITEMS ? config_copy(config_get(record, canonical_name)) : nullptr;
    if (!slurm_record_set(record, schema, name, edited_list ? edited_list : value, parser->location,
                          parser->error))
        return false;
    /* Unlike --set, sacctmgr preserves the TRES that `value` does not name. */
    ConfigNode *new_items = config_get(record, canonical_name);
    if (old_items && new_items)
        FOR_EACH (item, old_items->items)
            if (!config_get(new_items, (*item)->key))
                config_set(new_items, (*item)->key, config_copy(*item));
    return true;
}

/* A `record` of nullptr propagates the error of a failed lookup. */
static bool apply_pairs(SacctmgrParser *parser, ConfigNode *record, SacctmgrEntity entity,
                        char **pairs)
{
    const SlurmSchema *schema = entity == ENTITY_USER  ? &USER_SCHEMA
                                : entity == ENTITY_QOS ? &QOS_SCHEMA
                                                       : &ACCOUNT_SCHEMA;
    for (; record && *pairs; pairs++)
        if (!apply_pair(parser, record, schema, *pairs))
            return false;
    return record != nullptr;
}

/* Dumps */

/* Returns whether the colon between `field` and `next_char` is part of a value, as in
 * "gres/gpu:h100=8" or "00:30:00", and not a field separator. */
static bool is_colon_in_value(const char *field, char next_char)
{
    const char *slash = strrchr(field, '/');
    return (slash && slash - field >= 4 && g_ascii_strncasecmp(slash - 4, "gres", 4) == 0 &&
            !strchr(slash, '=')) ||
           (strchr(field, '=') && g_ascii_isdigit(next_char));
}

/* Splits the text after a dump line's dash into unquoted fields. Returns nullptr if a quote is
 * unterminated. sacctmgr does not escape apostrophes, so a quote closes only at a field's end. */
static char **split_dump_fields(const char *text)
{
    g_autoptr(GStrvBuilder) fields = g_strv_builder_new();
    g_autoptr(GString) field = g_string_new(nullptr);
    char quote = '\0';
    for (;; text++) {
        bool is_line_end = !*text || (!quote && *text == '#');
        bool is_before_field_end =
            !is_line_end && strchr(":#", text[1 + strspn(text + 1, " \t")]) != nullptr;
        if (is_line_end || (!quote && *text == ':' && !is_colon_in_value(field->str, text[1]))) {
            if (*g_strstrip(field->str))
                g_strv_builder_add(fields, field->str);
            g_string_truncate(field, 0);
        } else if (quote ? *text == quote && is_before_field_end : *text == '\'' || *text == '"') {
            quote = (char)(quote ? '\0' : *text);
        } else {
            g_string_append_c(field, *text);
        }
        if (is_line_end)
            return quote ? nullptr : g_strv_builder_end(fields);
    }
}

/* Concatenated dumps of different clusters would merge the limits of accounts with equal names. */
static bool set_dump_cluster(SacctmgrParser *parser, const char *name)
{
    if (!parser->cluster_name)
        parser->cluster_name = g_intern_string(name);
    return g_ascii_strcasecmp(name, parser->cluster_name) == 0 ||
           set_input_error(
               parser->error, parser->location,
               "cluster '%.60s' follows cluster '%.60s'; specify the dump of one cluster", name,
               parser->cluster_name);
}

static bool parse_dump_line(SacctmgrParser *parser, char *line)
{
    int entity = token_list_find(ENTITY_NAMES, g_strstrip(strsep(&line, "-")));
    g_auto(GStrv) fields = line && entity != NONE ? split_dump_fields(line) : nullptr;
    if (!fields || !fields[0])
        return set_input_error(
            parser->error, parser->location,
            "expected a line such as Account - 'name':Fairshare=1, with balanced quotes");
    const char *name = fields[0];
    char **pairs = fields + 1;
    if (entity == ENTITY_CLUSTER && !set_dump_cluster(parser, name))
        return false;
    if (entity == ENTITY_PARENT)
        return (parser->parent_account = require_account(parser, name)) != nullptr;
    ConfigNode *record = entity == ENTITY_USER
                             ? find_or_add_association(parser, name, parser->parent_account,
                                                       find_value(pairs, "Partition"))
                             : resolve_record(parser, entity, name, parser->parent_account);
    return apply_pairs(parser, record, entity, pairs);
}

/* Scripts */

static bool add_user(SacctmgrParser *parser, const char *name, char **pairs)
{
    const char *account_list = find_value(pairs, "Account Accounts");
    const char *partition = find_value(pairs, "Partition Partitions");
    g_auto(GStrv) account_names =
        token_list_split(account_list ? account_list : find_value(pairs, "DefaultAccount"));
    if (!account_names[0])
        return set_input_error(parser->error, parser->location, "user '%.80s' requires an Account",
                               name);
    for (char **account_name = account_names; *account_name; account_name++) {
        ConfigNode *account = require_account(parser, *account_name);
        if (!account ||
            !apply_pairs(parser, find_or_add_association(parser, name, account, partition),
                         ENTITY_USER, pairs))
            return false;
    }
    return true;
}

static bool add_entity(SacctmgrParser *parser, SacctmgrEntity entity, const char *name,
                       char **pairs)
{
    if (entity == ENTITY_USER)
        return add_user(parser, name, pairs);
    const ConfigNode *root = require_account(parser, "root");
    return apply_pairs(parser, resolve_record(parser, entity, name, root), entity, pairs);
}

/* `conditions` select among a user's associations, by account and by partition. */
static bool modify_entity(SacctmgrParser *parser, SacctmgrEntity entity, const char *name,
                          char **conditions, char **pairs)
{
    if (entity != ENTITY_USER)
        return apply_pairs(parser, resolve_record(parser, entity, name, nullptr), entity, pairs);
    g_autofree char *user = g_ascii_strdown(name, -1);
    const GPtrArray *records = g_hash_table_lookup(parser->associations_by_user, user);
    const char *accounts = find_value(conditions, "Account Accounts");
    const char *partitions = find_value(conditions, "Partition Partitions");
    for (guint i = 0; records && i < records->len; i++) {
        ConfigNode *record = records->pdata[i];
        const ConfigNode *account = g_hash_table_lookup(parser->account_by_association, record);
        const char *partition = config_get_text(record, "Partition");
        if ((!accounts || token_list_contains(accounts, account->key)) &&
            (!partitions || (partition && token_list_contains(partitions, partition))) &&
            !apply_pairs(parser, record, ENTITY_USER, pairs))
            return false;
    }
    return true;
}

static bool remove_entity(SacctmgrParser *parser, SacctmgrEntity entity, const char *name)
{
    if (entity != ENTITY_QOS)
        return set_input_error(parser->error, parser->location,
                               "only a QOS can be removed in a sacctmgr script; use the output of "
                               "`sacctmgr dump` instead");
    const ConfigNode *record = record_map_find(&parser->qos, name);
    if (record)
        record_map_remove(&parser->qos, record);
    return true;
}

/* `arguments` begin with the entity type. Pairs after `set` are assignments and pairs after `where`
 * are conditions. Before either keyword, pairs are assignments only if `command` is `add` or
 * `create`. */
static bool run_command(SacctmgrParser *parser, const char *command, char **arguments)
{
    int entity = arguments[0] ? token_list_find(ENTITY_NAMES, arguments[0]) : NONE;
    if (entity == NONE || entity == ENTITY_PARENT)
        return true;
    bool is_add = token_list_contains("add create", command), is_assignment = is_add;
    g_autoptr(GPtrArray) conditions = g_ptr_array_new_null_terminated(1, nullptr, true);
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_null_terminated(1, nullptr, true);
    const char *name_list = find_value(arguments, "Name Names");
    for (char **argument = arguments + 1; *argument; argument++)
        if (token_list_contains("set where", *argument))
            is_assignment = token_list_contains("set", *argument);
        else if (!name_list && !strchr(*argument, '=') && **argument != '-')
            name_list = *argument;
        else if (**argument != '-')
            g_ptr_array_add(is_assignment ? pairs : conditions, *argument);
    if (!name_list)
        return set_input_error(parser->error, parser->location,
                               "the sacctmgr command requires an entity name");
    g_auto(GStrv) names = token_list_split(name_list);
    bool ok = true;
    for (char **name = names; ok && *name; name++)
        if (is_add)
            ok = add_entity(parser, entity, *name, (char **)pairs->pdata);
        else if (token_list_contains("modify update", command))
            ok = modify_entity(parser, entity, *name, (char **)conditions->pdata,
                               (char **)pairs->pdata);
        else
            ok = remove_entity(parser, entity, *name);
    return ok;
}

static bool parse_script_line(SacctmgrParser *parser, char *line)
{
    static const char COMMANDS[] = "add create modify update remove delete";
    g_auto(GStrv) argv = nullptr;
    if (!g_shell_parse_argv(line, nullptr, &argv, nullptr))
        return set_input_error(parser->error, parser->location, "unterminated quotation mark");
    char **command = argv;
    while (*command && (token_list_contains("sudo sacctmgr", *command) || **command == '-'))
        command++;
    if (!*command || token_list_contains("list show exit quit", *command))
        return true;
    if (!token_list_contains(COMMANDS, *command))
        return set_unknown_token_error(COMMANDS, "sacctmgr command", *command, parser->location,
                                       parser->error);
    return run_command(parser, *command, command + 1);
}

/* Format detection */

static bool parse_qos_table(const SlurmFileReader *reader, const char *text, FileLocation location,
                            ConfigNode *qos)
{
    static const SacctmgrTableFormat FORMAT = {&QOS_SCHEMA, .always_printed_key = "PreemptMode"};
    g_autoptr(ConfigNode) qos_table = config_new(CONFIG_MAP, location);
    if (!sacctmgr_table_parse(reader, text, location, &FORMAT, qos_table))
        return false;
    if (qos_table->items.count == 0)
        return set_input_error(reader->error, location,
                               "the QOS table is empty, but Slurm always has at least one QOS; "
                               "export the table again");
    return slurm_records_merge(qos, &QOS_SCHEMA, qos_table, reader->error);
}

/* Like slurm_read_line, but preserves '#', which may occur in a quoted value. */
static char *read_continued_line(char **cursor, long *line_count)
{
    char *line = *cursor, *line_end = strchr(line, '\n');
    bool is_comment = line[strspn(line, " \t")] == '#';
    for (++*line_count; !is_comment && line_end && line_end > line && line_end[-1] == '\\';
         ++*line_count) {
        line_end[-1] = line_end[0] = ' ';
        line_end = strchr(line_end, '\n');
    }
    return g_strstrip(strsep(cursor, "\n"));
}

bool sacctmgr_file_read(const SlurmFileReader *reader, const ConfigNode *path, ConfigNode *accounts,
                        ConfigNode *qos)
{
    FileLocation location;
    g_autofree char *text = slurm_file_read(reader, path, &location);
    if (!text)
        return false;
    if (slurm_text_has_line(text, QOS_HEADER_PATTERN))
        return parse_qos_table(reader, text, location, qos);
    bool is_dump = slurm_text_has_line(text, SACCTMGR_DUMP_PATTERN);
    if (!is_dump && !slurm_text_has_line(text, SACCTMGR_SCRIPT_PATTERN))
        return set_input_error(reader->error, location,
                               "unrecognized format; expected the output of `sacctmgr dump "
                               "CLUSTER`, or of `sacctmgr -P show qos`");
    SacctmgrParser parser = {.accounts = record_map_make(accounts),
                             .qos = record_map_make(qos),
                             .associations_by_user =
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                       (GDestroyNotify)g_ptr_array_unref),
                             .account_by_association = g_hash_table_new(nullptr, nullptr),
                             .location = location,
                             .error = reader->error};
    parser.parent_account = find_or_add_record(&parser.accounts, "root", location);
    long line_count = 0;
    bool ok = true;
    for (char *cursor = text; ok && cursor;) {
        parser.location.line = line_count + 1;
        char *line = read_continued_line(&cursor, &line_count);
        if (*line && *line != '#')
            ok = is_dump ? parse_dump_line(&parser, line) : parse_script_line(&parser, line);
    }
    record_map_clear(&parser.accounts);
    record_map_clear(&parser.qos);
    g_hash_table_unref(parser.associations_by_user);
    g_hash_table_unref(parser.account_by_association);
    return ok;
}
