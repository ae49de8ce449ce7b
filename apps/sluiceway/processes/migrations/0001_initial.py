import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
import sluiceway.data
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('sluiceway_queues', '0001_initial'),
        ('sluiceway_workflows', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='WhatIf',
            fields=[
            ],
            options={
                'verbose_name_plural': 'what if',
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('sluiceway_queues.queuetype',),
        ),
        migrations.CreateModel(
            name='Action',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('held', 'Held'), ('ready', 'Ready'), ('running', 'Running'), ('sleeping', 'Sleeping'), ('succeeded', 'Succeeded'), ('failed', 'Failed'), ('interrupted', 'Interrupted'), ('skipped', 'Skipped'), ('cancelled', 'Cancelled')], max_length=12)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('worker', models.CharField(blank=True, max_length=300)),
                ('error', models.TextField(blank=True)),
                ('traceback', models.TextField(blank=True)),
                ('executable_at', models.DateTimeField(null=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('transition', models.CharField(max_length=100)),
                ('index', models.PositiveIntegerField(null=True)),
                ('kind', models.CharField(choices=[('call', 'Call'), ('command', 'Command'), ('script', 'Script'), ('http', 'Http'), ('email', 'Email'), ('copy', 'Copy'), ('workflow', 'Workflow'), ('delay', 'Delay'), ('signal', 'Signal'), ('approval', 'Approval')], max_length=10)),
                ('key', models.CharField(blank=True, max_length=200)),
                ('input', sluiceway.data.JSONText(null=True)),
                ('output', sluiceway.data.JSONText(null=True)),
                ('progress', sluiceway.data.JSONText(null=True)),
                ('priority', models.PositiveSmallIntegerField(choices=[(0, 'Real Time'), (1, 'High'), (2, 'Medium'), (3, 'Low')], default=2)),
                ('rank', models.BigIntegerField(default=0)),
                ('parked', models.BooleanField(default=False)),
                ('ticket', models.PositiveIntegerField(default=0)),
                ('failures', models.PositiveIntegerField(default=0)),
                ('dying', models.BooleanField(default=False)),
                ('sleep', models.CharField(blank=True, choices=[('delay', 'Delay'), ('retry', 'Retry'), ('until', 'Until'), ('signal', 'Signal'), ('approval', 'Approval'), ('child', 'Child'), ('place', 'Place'), ('turn', 'Turn')], max_length=10)),
                ('awaited', models.CharField(blank=True, max_length=200)),
                ('wake_at', models.DateTimeField(null=True)),
                ('superseded', models.BigIntegerField(default=0)),
                ('client', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='actions', to='sluiceway_queues.client')),
                ('queue_type', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='actions', to='sluiceway_queues.queuetype')),
                ('version', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='sluiceway_workflows.workflowversion')),
            ],
            options={
                'permissions': [('skip_action', 'Can skip an action'), ('run_now_action', "Can cut an action's delay short"), ('ignore_queue', "Can start an action past its queue's stop and limit")],
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Approval',
            fields=[
            ],
            options={
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('sluiceway_processes.action',),
        ),
        migrations.CreateModel(
            name='Monitor',
            fields=[
            ],
            options={
                'verbose_name': 'action',
                'verbose_name_plural': 'monitor',
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('sluiceway_processes.action',),
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('held', 'Held'), ('ready', 'Ready'), ('running', 'Running'), ('sleeping', 'Sleeping'), ('succeeded', 'Succeeded'), ('failed', 'Failed'), ('interrupted', 'Interrupted'), ('skipped', 'Skipped'), ('cancelled', 'Cancelled')], max_length=12)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('worker', models.CharField(blank=True, max_length=300)),
                ('error', models.TextField(blank=True)),
                ('traceback', models.TextField(blank=True)),
                ('executable_at', models.DateTimeField(null=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('action', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='earlier_attempts', to='sluiceway_processes.action')),
            ],
            options={
                'ordering': ['id'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('who', models.CharField(blank=True, max_length=254)),
                ('what', models.CharField(max_length=30)),
                ('message', models.TextField()),
                ('client', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='events', to='sluiceway_queues.client')),
                ('queue_type', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='events', to='sluiceway_queues.queuetype')),
                ('workflow', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='events', to='sluiceway_workflows.workflow')),
            ],
            options={
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Report',
            fields=[
            ],
            options={
                'verbose_name': 'line',
                'verbose_name_plural': 'report',
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('sluiceway_processes.event',),
        ),
        migrations.CreateModel(
            name='Order',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('verb', models.CharField(choices=[('start_queue', 'Start Queue'), ('stop_queue', 'Stop Queue'), ('modify_queue', 'Modify Queue'), ('kill_workers', 'Kill worker'), ('stop_workflow', 'Stop Workflow'), ('resume_workflow', 'Resume Workflow'), ('stop_client', 'Stop Client'), ('resume_client', 'Resume Client'), ('stop_process', 'Stop Process'), ('resume_process', 'Resume Process'), ('cancel', 'Cancel'), ('retry', 'Retry'), ('retry_current', 'Retry on the current version'), ('prioritise', 'Change priority'), ('retry_action', 'Retry Action'), ('skip', 'Skip'), ('run_now', 'Run Now'), ('ignore_queue', 'Ignore Queue'), ('approve', 'Approve'), ('reject', 'Reject'), ('cleanup', 'Cleanup Now')], max_length=20)),
                ('targets', sluiceway.data.JSONText(default=list)),
                ('arguments', sluiceway.data.JSONText(default=dict)),
                ('ordered_by', models.CharField(max_length=254)),
                ('ordered_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('pending', 'Pending'), ('done', 'Done'), ('refused', 'Refused')], default='pending', max_length=10)),
                ('done', models.PositiveIntegerField(default=0)),
                ('refused', models.PositiveIntegerField(default=0)),
                ('outcome', models.TextField(blank=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('client', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='orders', to='sluiceway_queues.client')),
            ],
            options={
                'default_permissions': ('view',),
            },
        ),
        migrations.AddField(
            model_name='event',
            name='order',
            field=models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='events', to='sluiceway_processes.order'),
        ),
        migrations.CreateModel(
            name='Process',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('ready', 'Ready'), ('running', 'Running'), ('succeeded', 'Succeeded'), ('failed', 'Failed'), ('interrupted', 'Interrupted'), ('cancelled', 'Cancelled'), ('removed', 'Removed')], default='queued', max_length=12)),
                ('priority', models.PositiveSmallIntegerField(choices=[(0, 'Real Time'), (1, 'High'), (2, 'Medium'), (3, 'Low')], default=2)),
                ('key', models.CharField(blank=True, max_length=200, null=True)),
                ('input', sluiceway.data.JSONText(default=dict)),
                ('queues', sluiceway.data.JSONText(null=True)),
                ('entry', models.CharField(choices=[('normal', 'Normal'), ('service', 'Service'), ('sequence', 'Sequence'), ('child', 'Child')], default='normal', max_length=10)),
                ('lane', models.CharField(max_length=120)),
                ('depth', models.PositiveSmallIntegerField(default=0)),
                ('started_by', models.CharField(blank=True, max_length=254)),
                ('stopped', models.BooleanField(default=False)),
                ('place', models.CharField(choices=[('none', 'None'), ('taken', 'Taken'), ('wanted', 'Wanted')], default='none', max_length=6)),
                ('steps', sluiceway.data.JSONText(default=dict)),
                ('expanding', models.BooleanField(default=False)),
                ('needs_attention', models.BooleanField(default=False)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('scheduled_for', models.DateTimeField(null=True)),
                ('promoted_at', models.DateTimeField(null=True)),
                ('admitted_at', models.DateTimeField(null=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('client', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='processes', to='sluiceway_queues.client')),
                ('inherited_queue_type', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='sluiceway_queues.queuetype')),
                ('parent', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='children', to='sluiceway_processes.process')),
                ('parent_action', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='children', to='sluiceway_processes.action')),
                ('queue_type', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='processes', to='sluiceway_queues.queuetype')),
                ('version', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='processes', to='sluiceway_workflows.workflowversion')),
                ('workflow', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='processes', to='sluiceway_workflows.workflow')),
            ],
            options={
                'verbose_name_plural': 'processes',
                'permissions': [('override_queues', 'Can choose other queue types when starting a process'), ('cancel_process', 'Can cancel a process'), ('stop_process', 'Can stop and resume a process'), ('retry_process', 'Can retry a process or an action'), ('prioritise_process', "Can change a process's priority"), ('signal_process', 'Can send signals and events'), ('export_process', 'Can export processes and actions')],
                'default_permissions': ('add', 'view'),
            },
        ),
        migrations.AddField(
            model_name='event',
            name='process',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='events', to='sluiceway_processes.process'),
        ),
        migrations.AddField(
            model_name='action',
            name='process',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='actions', to='sluiceway_processes.process'),
        ),
        migrations.CreateModel(
            name='NeedsAttention',
            fields=[
            ],
            options={
                'verbose_name': 'process',
                'verbose_name_plural': 'needs attention',
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('sluiceway_processes.process',),
        ),
        migrations.CreateModel(
            name='Overview',
            fields=[
            ],
            options={
                'verbose_name': 'overview',
                'verbose_name_plural': ' Overview',
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('sluiceway_processes.process',),
        ),
        migrations.CreateModel(
            name='QueueProcessor',
            fields=[
            ],
            options={
                'verbose_name': 'process',
                'verbose_name_plural': 'Queue Processor',
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('sluiceway_processes.process',),
        ),
        migrations.CreateModel(
            name='RecentStart',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.FloatField()),
                ('queue_type', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='recent_starts', to='sluiceway_queues.queuetype')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Runtime',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('transition', models.CharField(max_length=100)),
                ('seconds', sluiceway.data.JSONText(default=list)),
                ('workflow', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='runtimes', to='sluiceway_workflows.workflow')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Signal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('data', sluiceway.data.JSONText(null=True)),
                ('sender_id', models.CharField(blank=True, max_length=200)),
                ('state', models.CharField(choices=[('new', 'New'), ('kept', 'Kept'), ('delivered', 'Delivered')], default='new', max_length=10)),
                ('sent_by', models.CharField(blank=True, max_length=254)),
                ('sent_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('process', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='signals', to='sluiceway_processes.process')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Traffic',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('span', models.PositiveIntegerField()),
                ('began', models.BigIntegerField()),
                ('started', models.BigIntegerField(default=0)),
                ('succeeded', models.BigIntegerField(default=0)),
                ('failed', models.BigIntegerField(default=0)),
                ('interrupted', models.BigIntegerField(default=0)),
                ('cancelled', models.BigIntegerField(default=0)),
                ('waited', models.FloatField(default=0)),
                ('ran', models.FloatField(default=0)),
                ('queue_type', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='sluiceway_queues.queuetype')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='LogChunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('attempt', models.PositiveIntegerField()),
                ('position', models.BigIntegerField()),
                ('text', models.TextField()),
                ('action', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='log_chunks', to='sluiceway_processes.action')),
            ],
            options={
                'default_permissions': (),
                'indexes': [models.Index(fields=['action', 'attempt', 'position'], name='sluiceway_log_order')],
            },
        ),
        migrations.AddIndex(
            model_name='order',
            index=models.Index(condition=models.Q(('state', 'pending')), fields=['id'], name='sluiceway_order_pending'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(fields=['client', 'id'], name='sluiceway_process_client'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(fields=['workflow', 'id'], name='sluiceway_process_workflow'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(fields=['state', 'id', 'client'], name='sluiceway_process_state'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(condition=models.Q(('state', 'queued'), ('stopped', False)), fields=['lane', 'priority', 'id'], name='sluiceway_process_line'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(condition=models.Q(('place', 'wanted')), fields=['priority', 'id'], name='sluiceway_process_returns'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(condition=models.Q(('needs_attention', True)), fields=['id'], name='sluiceway_process_attention'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(condition=models.Q(('expanding', True)), fields=['id'], name='sluiceway_process_expanding'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(condition=models.Q(('key__isnull', False)), fields=['key'], name='sluiceway_process_by_key'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(condition=models.Q(('parent__isnull', False)), fields=['parent'], name='sluiceway_process_parent'),
        ),
        migrations.AddIndex(
            model_name='process',
            index=models.Index(condition=models.Q(('parent_action__isnull', False)), fields=['parent_action'], name='sluiceway_process_caller'),
        ),
        migrations.AddConstraint(
            model_name='process',
            constraint=models.UniqueConstraint(condition=models.Q(('key__isnull', False), models.Q(('state', 'cancelled'), _negated=True), models.Q(('state', 'removed'), _negated=True)), fields=('workflow', 'key'), name='sluiceway_process_key'),
        ),
        migrations.AddConstraint(
            model_name='process',
            constraint=models.CheckConstraint(condition=models.Q(('finished_at__isnull', False), ('state', 'queued'), ('state', 'ready'), ('state', 'running'), _connector='OR'), name='sluiceway_process_finish_time'),
        ),
        migrations.AddIndex(
            model_name='action',
            index=models.Index(fields=['state', 'queue_type', 'id'], name='sluiceway_action_state'),
        ),
        migrations.AddIndex(
            model_name='action',
            index=models.Index(condition=models.Q(('state', 'waiting'), ('parked', False)), fields=['queue_type', 'priority', 'rank', 'id'], name='sluiceway_action_line'),
        ),
        migrations.AddIndex(
            model_name='action',
            index=models.Index(condition=models.Q(('state', 'waiting'), ('key__gt', '')), fields=['queue_type', 'key', 'parked', 'priority', 'rank', 'id'], name='sluiceway_action_key'),
        ),
        migrations.AddIndex(
            model_name='action',
            index=models.Index(condition=models.Q(('wake_at__isnull', False)), fields=['wake_at'], name='sluiceway_action_wake'),
        ),
        migrations.AddIndex(
            model_name='action',
            index=models.Index(condition=models.Q(('dying', True)), fields=['id'], name='sluiceway_action_dying'),
        ),
        migrations.AddConstraint(
            model_name='action',
            constraint=models.UniqueConstraint(models.F('process'), models.F('superseded'), models.F('transition'), django.db.models.functions.comparison.Coalesce('index', -1), name='sluiceway_action_once'),
        ),
        migrations.AddConstraint(
            model_name='action',
            constraint=models.CheckConstraint(condition=models.Q(('finished_at__isnull', False), ('state', 'waiting'), ('state', 'held'), ('state', 'ready'), ('state', 'running'), ('state', 'sleeping'), _connector='OR'), name='sluiceway_action_finish_time'),
        ),
        migrations.AddIndex(
            model_name='recentstart',
            index=models.Index(fields=['queue_type', 'at'], name='sluiceway_recent_start'),
        ),
        migrations.AddConstraint(
            model_name='runtime',
            constraint=models.UniqueConstraint(fields=('workflow', 'transition'), name='sluiceway_runtime_once'),
        ),
        migrations.AddIndex(
            model_name='signal',
            index=models.Index(condition=models.Q(('state', 'new')), fields=['id'], name='sluiceway_signal_new'),
        ),
        migrations.AddConstraint(
            model_name='signal',
            constraint=models.UniqueConstraint(condition=models.Q(('sender_id', ''), _negated=True), fields=('process', 'sender_id'), name='sluiceway_signal_once'),
        ),
        migrations.AddConstraint(
            model_name='traffic',
            constraint=models.UniqueConstraint(fields=('span', 'began', 'queue_type'), name='sluiceway_traffic_once'),
        ),
    ]
