#include "policies/slurm/parser/keys.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define UNMODELLED_MAX_MEM "jobs use the CPUs and memory specified in the trace"
#define UNMODELLED_ACCRUE_LIMIT "every eligible job accrues age priority"
#define UNLIMITED_VALUES "unlimited infinite"

static const SlurmKey NODE_KEYS[] = {
    {"CPUs Procs"},
    {"Boards"},
    {"Sockets"},
    {"SocketsPerBoard"},
    {"CoresPerSocket"},
    {"ThreadsPerCore"},
    {"CoreSpecCount"},
    {"RealMemory"},
    {"MemSpecLimit"},
    {"Gres"},
    {"Features Feature"},
    {"Weight"},
    {"State"},
    {"CPUSpecList", .simulated_behaviour = "jobs can use the listed CPUs"},
    {"RestrictedCoresPerGPU", .simulated_behaviour = "any job can use the restricted cores",
     .type = KEY_TYPE_COUNT},
    {"Topology", .simulated_behaviour = "only topology.conf defines the topology"},
    {},
};

const SlurmSchema NODE_SCHEMA = {
    "node",
    NODE_KEYS,
    .ignored_count_keys = "TmpDisk",
    .ignored_keys =
        "BcastAddr CpuBind GresConf NodeAddr NodeHostname Parameters Port Reason SuspendTime "
        "TRESWeights",
};

static const SlurmSchema NODE_SET_SCHEMA = {"NodeSet",
                                            (const SlurmKey[]){{"Nodes"}, {"Feature"}, {}}};
static const SlurmSchema DOWN_NODES_SCHEMA = {"DownNodes", (const SlurmKey[]){{"State"}, {}},
                                              .ignored_keys = "Reason"};

static const SlurmKey PARTITION_KEYS[] = {
    {"Nodes"},
    {"Default"},
    {"State"},
    {"MaxTime"},
    {"DefaultTime"},
    {"MinNodes"},
    {"MaxNodes"},
    {"Priority"},
    {"PriorityTier"},
    {"PriorityJobFactor"},
    {"QOS"},
    {"PreemptMode"},
    {"GraceTime"},
    {"OverSubscribe Shared"},
    {"Exclusive"},
    {"LLN"},
    {"DefCpuPerGPU"},
    {"DefMemPerCPU"},
    {"DefMemPerGPU"},
    {"DefMemPerNode"},
    {"TRESBillingWeights", KEY_SHAPE_ITEMS},
    {"AllowAccounts"},
    {"DenyAccounts"},
    {"AllowQos"},
    {"DenyQos"},
    {"AllowGroups", .simulated_behaviour = "users of any group may submit", .noop_values = "all"},
    {"RootOnly", .simulated_behaviour = "any user may submit", .type = KEY_TYPE_FLAG},
    {"ReqResv", .simulated_behaviour = "jobs do not require a reservation", .type = KEY_TYPE_FLAG},
    {"Alternate", .simulated_behaviour = "jobs stay in the requested partition"},
    {"ExclusiveUser", .simulated_behaviour = "users share nodes", .type = KEY_TYPE_FLAG},
    {"ExclusiveTopo", .simulated_behaviour = "jobs share blocks", .type = KEY_TYPE_FLAG},
    {"OverTimeLimit", .simulated_behaviour = "the cluster-wide value applies",
     .type = KEY_TYPE_COUNT},
    {"SelectTypeParameters", .simulated_behaviour = "the cluster-wide value applies"},
    {"Topology", .simulated_behaviour = "the cluster-wide value applies"},
    {"SuspendTime", .simulated_behaviour = "nodes never power down", .noop_values = "-1 infinite",
     .type = KEY_TYPE_COUNT},
    {"PowerDownOnIdle", .simulated_behaviour = "nodes never power down", .type = KEY_TYPE_FLAG},
    {"MaxCPUsPerNode", .simulated_behaviour = "jobs may use all of a node's CPUs",
     .noop_values = UNLIMITED_VALUES, .type = KEY_TYPE_COUNT},
    {"MaxCPUsPerSocket", .simulated_behaviour = "jobs may use all of a node's CPUs",
     .noop_values = UNLIMITED_VALUES, .type = KEY_TYPE_COUNT},
    {"MaxMemPerCPU", .simulated_behaviour = UNMODELLED_MAX_MEM, .noop_values = UNLIMITED_VALUES,
     .type = KEY_TYPE_COUNT},
    {"MaxMemPerNode", .simulated_behaviour = UNMODELLED_MAX_MEM, .noop_values = UNLIMITED_VALUES,
     .type = KEY_TYPE_COUNT},
    {},
};

const SlurmSchema PARTITION_SCHEMA = {
    "partition",
    PARTITION_KEYS,
    .required_key = "Nodes",
    .ignored_keys = "AllocNodes CpuBind",
    .ignored_count_keys = "ResumeTimeout SuspendTimeout",
    .ignored_flag_keys = "DisableRootJobs Hidden",
};

static const SlurmKey CONF_KEYS[] = {
    {"ClusterName"},
    {"SchedulerType"},
    {"SchedulerParameters", KEY_SHAPE_ITEMS},
    {"SelectType"},
    {"SelectTypeParameters"},
    {"TopologyPlugin"},
    {"GresTypes"},
    {"AccountingStorageEnforce"},
    {"AccountingStorageTRES"},
    {"EnforcePartLimits"},
    {"PriorityType"},
    {"PriorityFlags"},
    {"PriorityCalcPeriod"},
    {"PriorityDecayHalfLife"},
    {"PriorityUsageResetPeriod"},
    {"PriorityMaxAge"},
    {"PriorityFavorSmall"},
    {"PriorityWeightAge"},
    {"PriorityWeightAssoc"},
    {"PriorityWeightFairshare"},
    {"PriorityWeightJobSize"},
    {"PriorityWeightPartition"},
    {"PriorityWeightQOS"},
    {"PriorityWeightTRES", KEY_SHAPE_ITEMS},
    {"FairShareDampeningFactor"},
    {"PreemptType"},
    {"PreemptMode"},
    {"PreemptExemptTime"},
    {"PreemptParameters", KEY_SHAPE_ITEMS},
    {"JobRequeue"},
    {"KillWait"},
    {"MessageTimeout"},
    {"OverTimeLimit"},
    {"AuthInfo", KEY_SHAPE_ITEMS},
    {"DependencyParameters", KEY_SHAPE_ITEMS},
    {"JobDefaults", KEY_SHAPE_ITEMS},
    {"DefCpuPerGPU"},
    {"DefMemPerCPU"},
    {"DefMemPerGPU"},
    {"DefMemPerNode"},
    {"MaxJobCount"},
    {"NodeName", KEY_SHAPE_RECORDS, &NODE_SCHEMA},
    {"NodeSet", KEY_SHAPE_RECORDS, &NODE_SET_SCHEMA},
    {"DownNodes", KEY_SHAPE_RECORDS, &DOWN_NODES_SCHEMA},
    {"PartitionName", KEY_SHAPE_RECORDS, &PARTITION_SCHEMA},
    {"JobSubmitPlugins", .simulated_behaviour = "jobs are submitted unmodified from the trace"},
    {"CliFilterPlugins", .simulated_behaviour = "jobs are submitted unmodified from the trace"},
    {"PrioritySiteFactorPlugin", .simulated_behaviour = "the site factor is 0"},
    {"Licenses", .simulated_behaviour = "jobs do not require licences"},
    {"BurstBufferType", .simulated_behaviour = "jobs do not wait for data staging"},
    {"NodeFeaturesPlugins", .simulated_behaviour = "no node reboots to change its features"},
    {"MCSPlugin", .simulated_behaviour = "jobs share nodes without restriction"},
    {"FederationParameters", .simulated_behaviour = "the cluster is scheduled without federation"},
    {"SuspendTime", .simulated_behaviour = "nodes never power down", .noop_values = "-1 infinite",
     .type = KEY_TYPE_COUNT},
    {"CompleteWait", .simulated_behaviour = "a completing job releases its nodes immediately",
     .type = KEY_TYPE_COUNT},
    {"RequeueExit", .simulated_behaviour = "no exit code requeues a job"},
    {"RequeueExitHold", .simulated_behaviour = "no exit code requeues a job"},
    {"ResvOverRun", .simulated_behaviour = "a job can run past the end of its reservation",
     .type = KEY_TYPE_COUNT},
    {"TopologyParam", .simulated_behaviour = "the default node selection is used",
     .noop_values = "routetree routepart"},
    {"MaxMemPerCPU", .simulated_behaviour = UNMODELLED_MAX_MEM, .noop_values = UNLIMITED_VALUES,
     .type = KEY_TYPE_COUNT},
    {"MaxMemPerNode", .simulated_behaviour = UNMODELLED_MAX_MEM, .noop_values = UNLIMITED_VALUES,
     .type = KEY_TYPE_COUNT},
    {},
};

const SlurmSchema CONF_SCHEMA = {
    "slurm.conf",
    CONF_KEYS,
    .ignored_keys =
        "AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost "
        "AccountingStorageLoc AccountingStorageParameters AccountingStoragePass "
        "AccountingStorageType AccountingStorageUser AccountingStoreFlags AcctGatherEnergyType "
        "AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType "
        "AcctGatherProfileType AuthAltParameters AuthAltTypes AuthType BackupAddr "
        "BackupController BcastExclude BcastParameters BurstBufferParameters CacheGroups "
        "CertgenParameters CertgenType CertmgrParameters CertmgrType CheckpointType ChosLoc "
        "CliFilterParameters CommunicationParameters ControlAddr ControlMachine CoreSpecPlugin "
        "CpuFreqDef CpuFreqGovernors CredType CryptoType DataParserParameters DebugFlags "
        "DefaultStorageHost DefaultStorageLoc DefaultStoragePass DefaultStoragePort "
        "DefaultStorageType DefaultStorageUser DefRuntimePlugin Epilog EpilogSlurmctld "
        "ExtSensorsType FrontendName GpuFreqDef HashPlugin HealthCheckNodeState "
        "HealthCheckProgram HttpParserType InteractiveStepOptions JobAcctGatherFrequency "
        "JobAcctGatherParams JobAcctGatherType JobCheckpointDir JobCompHost JobCompLoc "
        "JobCompParams JobCompPass JobCompPassScript JobCompType JobCompUser JobContainerType "
        "JobCredentialPrivateKey JobCredentialPublicCertificate LaunchParameters LaunchType "
        "Layouts LicenseParameters LogTimeFormat MailDomain MailProg MCSParameters "
        "MemLimitEnforce MetricsAuthUsers MetricsParameters MetricsType MpiDefault MpiParams "
        "MsgAggregationParams NamespaceType PluginDir PlugStackConfig PowerAction PowerParameters "
        "PowerPlugin PrEpParameters PrEpPlugins PriorityParameters PrioritySiteFactorParameters "
        "PrivateData ProctrackType Prolog PrologFlags PrologSlurmctld PropagateResourceLimits "
        "PropagateResourceLimitsExcept RebootProgram ReconfigFlags ResumeFailProgram "
        "ResumeProgram ResvEpilog ResvProlog RoutePlugin SallocDefaultCommand SbcastParameters "
        "SchedulerAuth SchedulerPort SchedulerRootFilter ScronParameters SerializerParameters "
        "SerializerPlugins SlurmctldAddr SlurmctldDebug SlurmctldHost SlurmctldHttpAuthParameters "
        "SlurmctldLogFile SlurmctldParameters SlurmctldPidFile SlurmctldPlugstack SlurmctldPort "
        "SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmdDebug "
        "SlurmdHttpAuthParameters SlurmdLogFile SlurmdParameters SlurmdPidFile SlurmdSpoolDir "
        "SlurmdSyslogDebug SlurmdUser SlurmrestdHttpAuthParameters SlurmrestdParameters "
        "SlurmSchedLogFile SlurmstepdParameters SlurmUser SrunEpilog SrunPortRange SrunProlog "
        "StateSaveLocation SuspendExcNodes SuspendExcParts SuspendExcStates SuspendProgram "
        "SwitchParameters SwitchType TaskEpilog TaskPlugin TaskPluginParam TaskProlog "
        "TLSParameters TLSType TmpFS UnkillableStepProgram UrlParserType X11Parameters",
    .ignored_count_keys =
        "AccountingStoragePort AcctGatherNodeFreq BatchStartTimeout EioTimeout EpilogMsgTime "
        "EpilogTimeout ExtSensorsFreq FastSchedule FirstJobId GetEnvTimeout GroupUpdateForce "
        "GroupUpdateTime HealthCheckInterval HealthCheckTimeout InactiveLimit JobCompPort "
        "JobFileAppend KeepAliveTime KillOnBadExit MaxArraySize MaxBatchRequeue MaxDBDMsgs "
        "MaxJobId MaxNodeCount MaxStepCount MaxTasksPerNode MinJobAge PrologEpilogTimeout "
        "PrologTimeout PropagatePrioProcess ResumeRate ResumeTimeout ReturnToService "
        "SchedulerTimeSlice SlurmctldTimeout SlurmdPort SlurmdTimeout SlurmSchedLogLevel "
        "SuspendRate SuspendTimeout TCPTimeout TreeWidth UnkillableStepTimeout VSizeFactor "
        "WaitTime",
    .ignored_flag_keys =
        "AccountingStoreJobComment AllowSpecResourcesUsage DisableRootJobs TrackWCKey UsePAM",
};

/* Most keys have aliases because sacctmgr names them differently on its command line, in a dump
 * and in a table header. */
// clang-format off
#define LIMIT_KEYS \
    {"Priority"}, \
    {"GrpTRES", KEY_SHAPE_ITEMS}, \
    {"GrpTRESMins", KEY_SHAPE_ITEMS}, \
    {"GrpTRESRunMins GrpTRESRunMin", KEY_SHAPE_ITEMS}, \
    {"GrpJobs"}, \
    {"GrpSubmitJobs GrpSubmit"}, \
    {"GrpWall"}, \
    {"MaxTRESPerJob MaxTRES", KEY_SHAPE_ITEMS}, \
    {"MaxTRESMinsPerJob MaxTRESMins", KEY_SHAPE_ITEMS}, \
    {"MaxTRESPerNode", KEY_SHAPE_ITEMS}, \
    {"MaxWallDurationPerJob MaxWall"}, \
    {"GrpCPUs", .target_key = "GrpTRES", .target_item = "cpu"}, \
    {"GrpNodes", .target_key = "GrpTRES", .target_item = "node"}, \
    {"GrpMemory GrpMem", .target_key = "GrpTRES", .target_item = "mem"}, \
    {"GrpCPUMins", .target_key = "GrpTRESMins", .target_item = "cpu"}, \
    {"GrpCPURunMins", .target_key = "GrpTRESRunMins", .target_item = "cpu"}, \
    {"MaxCPUsPerJob MaxCPUs", .target_key = "MaxTRESPerJob", .target_item = "cpu"}, \
    {"MaxNodesPerJob MaxNodes", .target_key = "MaxTRESPerJob", .target_item = "node"}, \
    {"MaxCPUMinsPerJob MaxCPUMins", .target_key = "MaxTRESMinsPerJob", .target_item = "cpu"}, \
    {"GrpJobsAccrue", .simulated_behaviour = UNMODELLED_ACCRUE_LIMIT, \
     .noop_values = "-1", .type = KEY_TYPE_COUNT}, \
    {"MinPrioThreshold MinPrioThresh MinPrioThres", .simulated_behaviour = "any job may reserve nodes", \
     .noop_values = "-1", .type = KEY_TYPE_COUNT}
#define ASSOCIATION_KEYS \
    {"Fairshare Share Shares"}, \
    {"QOS QosLevel"}, \
    {"DefaultQOS DefQOS"}, \
    {"MaxJobs"}, \
    {"MaxSubmitJobs MaxSubmit"}, \
    {"MaxTRESRunMins", .simulated_behaviour = "Slurm does not enforce this limit either"}, \
    {"MaxJobsAccrue", .simulated_behaviour = UNMODELLED_ACCRUE_LIMIT, \
     .noop_values = "-1", .type = KEY_TYPE_COUNT}, \
    LIMIT_KEYS
// clang-format on
#define ASSOCIATION_IGNORED_KEYS                                                                   \
    "AdminLevel Classification Cluster Clusters Comment Coordinator DefaultWCKey Description "     \
    "Flags Organization WCKeys"

const SlurmSchema USER_SCHEMA = {
    "user",
    (const SlurmKey[]){{"DefaultAccount"}, {"Partition Partitions"}, ASSOCIATION_KEYS, {}},
    .ignored_keys = ASSOCIATION_IGNORED_KEYS,
};

const SlurmSchema ACCOUNT_SCHEMA = {
    "account",
    (const SlurmKey[]){
        {"Parent"}, {"Users", KEY_SHAPE_RECORDS, &USER_SCHEMA}, ASSOCIATION_KEYS, {}},
    .required_key = "Parent",
    .ignored_keys = ASSOCIATION_IGNORED_KEYS,
};

static const SlurmKey QOS_KEYS[] = {
    {"Flags"},
    {"Preempt"},
    {"PreemptMode"},
    {"PreemptExemptTime"},
    {"GraceTime"},
    {"UsageFactor"},
    LIMIT_KEYS,
    {"MaxTRESPerUser MaxTRESPU", KEY_SHAPE_ITEMS},
    {"MaxTRESPerAccount MaxTRESPA", KEY_SHAPE_ITEMS},
    {"MaxTRESRunMinsPerUser MaxTRESRunMinsPU", KEY_SHAPE_ITEMS},
    {"MaxTRESRunMinsPerAccount MaxTRESRunMinsPA", KEY_SHAPE_ITEMS},
    {"MinTRESPerJob MinTRES", KEY_SHAPE_ITEMS},
    {"MaxJobsPerUser MaxJobsPU MaxJobs"},
    {"MaxJobsPerAccount MaxJobsPA"},
    {"MaxSubmitJobsPerUser MaxSubmitJobsPU MaxSubmitPU MaxSubmitJobs MaxSubmit"},
    {"MaxSubmitJobsPerAccount MaxSubmitJobsPA MaxSubmitPA"},
    {"MaxCPUsPerUser MaxCPUsPU", .target_key = "MaxTRESPerUser", .target_item = "cpu"},
    {"MaxNodesPerUser MaxNodesPU", .target_key = "MaxTRESPerUser", .target_item = "node"},
    {"MaxCPURunMinsPerUser MaxCPURunMinsPU", .target_key = "MaxTRESRunMinsPerUser",
     .target_item = "cpu"},
    {"MinCPUsPerJob MinCPUs", .target_key = "MinTRESPerJob", .target_item = "cpu"},
    {"MaxJobsAccruePerUser MaxJobsAccruePU", .simulated_behaviour = UNMODELLED_ACCRUE_LIMIT,
     .noop_values = "-1", .type = KEY_TYPE_COUNT},
    {"MaxJobsAccruePerAccount MaxJobsAccruePA", .simulated_behaviour = UNMODELLED_ACCRUE_LIMIT,
     .noop_values = "-1", .type = KEY_TYPE_COUNT},
    {"UsageThreshold UsageThres", .simulated_behaviour = "jobs are never held because of usage",
     .noop_values = "-1 0.000000"},
    {"LimitFactor", .simulated_behaviour = "association limits are not scaled",
     .noop_values = "-1 1 1.000000"},
    {},
};

const SlurmSchema QOS_SCHEMA = {"QOS", QOS_KEYS, .ignored_keys = "Description Descr ID"};

static const SlurmKey RESERVATION_KEYS[] = {
    {"Nodes NodeName"},
    {"PartitionName Partition"},
    {"StartTime TimeStart"},
    {"EndTime TimeEnd"},
    {"Duration"},
    {"Created"},
    {"Flags"},
    {"MaxStartDelay", .simulated_behaviour = "other jobs never overlap the reservation"},
    {},
};

const SlurmSchema RESERVATION_SCHEMA = {
    "reservation",
    RESERVATION_KEYS,
    .required_key = "StartTime",
    .ignored_keys = "Accounts AllowedPartitions Assocs BurstBuffer Cluster Comment CoreCnt CoreIDs "
                    "Features Groups ID Licenses NodeCnt QOS State TRES UnusedWall Users Watts",
};

static const SlurmSchema SWITCH_SCHEMA = {"switch", (const SlurmKey[]){{"Nodes"}, {"Switches"}, {}},
                                          .ignored_count_keys = "LinkSpeed"};

const SlurmSchema TOPOLOGY_SCHEMA = {
    "topology.conf",
    (const SlurmKey[]){{"SwitchName", KEY_SHAPE_RECORDS, &SWITCH_SCHEMA},
                       {"BlockName", KEY_SHAPE_RECORDS, &SWITCH_SCHEMA},
                       {"BlockSizes"},
                       {}},
};
