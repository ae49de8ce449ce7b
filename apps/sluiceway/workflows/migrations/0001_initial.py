import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import sluiceway.data
import sluiceway.workflows.models.fields
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('sluiceway_queues', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Workflow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('description', sluiceway.workflows.models.fields.Text(blank=True)),
                ('priority', models.PositiveSmallIntegerField(blank=True, choices=[(0, 'Real Time'), (1, 'High'), (2, 'Medium'), (3, 'Low')], help_text='Empty is Medium.', null=True)),
                ('input_schema', sluiceway.workflows.models.fields.Data(blank=True, help_text='A JSON Schema, as YAML or JSON, that input must fit.', null=True)),
                ('max_processes', models.PositiveIntegerField(blank=True, help_text='How many of its processes may run at once.', null=True, verbose_name='max. processes')),
                ('web_service', models.BooleanField(default=False, help_text='Publish it at /api/services/<name>/, where a call answers with its outputs.')),
                ('deadline', sluiceway.workflows.models.fields.Line(blank=True, help_text='How soon after its start a process should end, as in 2h.')),
                ('stopped', models.BooleanField(default=False, editable=False)),
                ('keep_finished', models.DurationField(blank=True, help_text="Prune its finished processes after this long, not the engine's period.", null=True)),
                ('client', models.ForeignKey(default=1, on_delete=django.db.models.deletion.PROTECT, related_name='workflows', to='sluiceway_queues.client')),
                ('queue_type', models.ForeignKey(blank=True, help_text='For the transitions that name none. Stopping it stops the whole workflow.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='workflows', to='sluiceway_queues.queuetype')),
            ],
            options={
                'ordering': ['name'],
                'permissions': [('deploy_workflow', 'Can deploy a workflow'), ('stop_workflow', 'Can stop and resume a workflow'), ('write_system_transitions', 'Can write transitions that run programs or reach files and hosts')],
            },
        ),
        migrations.CreateModel(
            name='Trigger',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('cron', 'Cron'), ('event', 'Event'), ('model', 'Model'), ('file', 'File')], max_length=5)),
                ('cron', sluiceway.workflows.models.fields.Line(blank=True, help_text='Minute, hour, day, month and weekday, as in 30 2 * * MON-FRI.')),
                ('timezone', sluiceway.workflows.models.fields.Line(blank=True, help_text='As in Europe/Berlin. Empty is UTC.', verbose_name='time zone')),
                ('input', sluiceway.workflows.models.fields.Data(blank=True, help_text='The input of each process, as YAML or JSON.', null=True)),
                ('missed', sluiceway.workflows.models.fields.Line(blank=True, help_text='Which missed firings to run: latest (if empty), none, or a number for at most that many.')),
                ('overlap', models.CharField(blank=True, choices=[('queue', 'Queue'), ('skip', 'Skip'), ('allow', 'Allow')], default='queue', help_text='What to do while its earlier process has not ended.', max_length=5)),
                ('event', sluiceway.workflows.models.fields.Line(blank=True, help_text="The event's name. Its data is the input.")),
                ('model', sluiceway.workflows.models.fields.Line(blank=True, help_text='Fires when one is saved, as in shop.Order.')),
                ('file', sluiceway.workflows.models.fields.Line(blank=True, help_text='Fires once for each whole file, as in /srv/inbox/*.csv.')),
                ('when', sluiceway.workflows.models.fields.Line(blank=True, help_text='Fires only if this is true, as in {{ input.created }}.')),
                ('in_sequence', models.BooleanField(default=False, help_text='Its processes run one at a time, in order, and skip the process limit.')),
                ('calendar', models.ForeignKey(blank=True, help_text='Only on its days.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='triggers', to='sluiceway_queues.calendar')),
                ('workflow', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='triggers', to='sluiceway_workflows.workflow')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='WorkflowVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('definition', sluiceway.data.JSONText()),
                ('priority', models.PositiveSmallIntegerField(choices=[(0, 'Real Time'), (1, 'High'), (2, 'Medium'), (3, 'Low')], null=True)),
                ('max_processes', models.PositiveIntegerField(null=True)),
                ('web_service', models.BooleanField(default=False)),
                ('deadline', models.DurationField(null=True)),
                ('deployed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('deployed_by', models.CharField(blank=True, max_length=254)),
                ('queue_type', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='sluiceway_queues.queuetype')),
                ('queue_types', models.ManyToManyField(related_name='versions', to='sluiceway_queues.queuetype')),
                ('workflow', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='sluiceway_workflows.workflow')),
            ],
            options={
                'ordering': ['-number'],
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='workflow',
            name='current_version',
            field=models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sluiceway_workflows.workflowversion'),
        ),
        migrations.CreateModel(
            name='Secret',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='Workflows use it by this name, as in {{ secrets.carrier_token }}.', max_length=100, validators=[django.core.validators.RegexValidator('\\A[A-Za-z_][A-Za-z0-9_-]*\\Z', '"%(value)s" cannot name a secret. Use letters, digits, _ and -, and start with a letter.')])),
                ('ciphertext', models.TextField(editable=False)),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('client', models.ForeignKey(default=1, on_delete=django.db.models.deletion.PROTECT, related_name='secrets', to='sluiceway_queues.client')),
            ],
            options={
                'ordering': ['name'],
                'constraints': [models.UniqueConstraint(fields=('client', 'name'), name='sluiceway_secret_name')],
            },
        ),
        migrations.CreateModel(
            name='SeenEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('sender_id', models.CharField(max_length=200)),
                ('seen_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('client', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sluiceway_queues.client')),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('client', 'name', 'sender_id'), name='sluiceway_event_once')],
            },
        ),
        migrations.CreateModel(
            name='Transition',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField(blank=True, default=0, help_text='Its place in the list, from 1. Empty or 0 puts it last.')),
                ('name', models.CharField(help_text='Later transitions read its output as outputs.<name>.', max_length=100)),
                ('description', sluiceway.workflows.models.fields.Line(blank=True)),
                ('kind', models.CharField(choices=[('call', 'Call'), ('command', 'Command'), ('script', 'Script'), ('http', 'Http'), ('email', 'Email'), ('copy', 'Copy'), ('workflow', 'Workflow'), ('delay', 'Delay'), ('signal', 'Signal'), ('approval', 'Approval')], max_length=10)),
                ('after', sluiceway.workflows.models.fields.Names(blank=True, help_text='The transitions that it waits for, with commas between.', null=True)),
                ('outcome', models.CharField(blank=True, choices=[('success', 'Success'), ('not_failed', 'Not failed'), ('failure', 'Failure'), ('any', 'Any')], default='success', help_text='What it needs of them. Not failed also runs when all of them were skipped.', max_length=12)),
                ('when', sluiceway.workflows.models.fields.Line(blank=True, help_text='Skipped unless this is true, as in {{ input.total > 100 }}.')),
                ('for_each', sluiceway.workflows.models.fields.Data(blank=True, help_text='One action per item of a list, as in {{ input.files }}.', null=True)),
                ('max_parallel', models.PositiveIntegerField(blank=True, help_text='Items at once, at most.', null=True)),
                ('tolerate', models.PositiveIntegerField(blank=True, help_text='How many items may fail.', null=True)),
                ('until', sluiceway.workflows.models.fields.Line(blank=True, help_text='Repeated until this is true, as in {{ output.body.ready }}.')),
                ('every', sluiceway.workflows.models.fields.Line(blank=True, help_text='The pause between repeats, as in 30s.')),
                ('queue_expression', sluiceway.workflows.models.fields.Line(blank=True, help_text='In place of a queue type: an expression that names one, as in {{ input.lane }}.')),
                ('key', sluiceway.workflows.models.fields.Line(blank=True, help_text='For per-key limits and fair order, as in {{ input.customer }}.')),
                ('retries', models.PositiveIntegerField(blank=True, help_text='Further attempts. Set it only if the action is safe to repeat.', null=True)),
                ('retry_delay', sluiceway.workflows.models.fields.Line(blank=True, help_text='The first delay of a back-off, as in 10s, or every delay, as in [10s, 1m, 1h].')),
                ('timeout', sluiceway.workflows.models.fields.Line(blank=True, help_text='For one attempt or one wait, as in 5m. Empty means none.')),
                ('estimate', sluiceway.workflows.models.fields.Line(blank=True, help_text='Its expected runtime, as in 90s. Empty learns it from past runs.')),
                ('secrets', sluiceway.workflows.models.fields.Names(blank=True, help_text='The secrets that it may read, with commas between.', null=True)),
                ('task', sluiceway.workflows.models.fields.Line(blank=True, help_text='A registered task, as in shop.tasks.report.')),
                ('arguments', sluiceway.workflows.models.fields.Data(blank=True, help_text='What it is given, one a line, as in count: "{{ input.n }}".', null=True, verbose_name='with')),
                ('command', sluiceway.workflows.models.fields.Lines(blank=True, help_text='The program, then each argument on a line of its own. No shell.', null=True)),
                ('script', sluiceway.workflows.models.fields.Text(blank=True, help_text='Run by its #! line, or else by sh. Pass values as arguments.')),
                ('args', sluiceway.workflows.models.fields.Lines(blank=True, help_text='One a line.', null=True, verbose_name='arguments')),
                ('env', sluiceway.workflows.models.fields.Texts(blank=True, help_text='One a line, as in TOKEN: "{{ secrets.carrier }}".', null=True, verbose_name='environment')),
                ('output', models.CharField(blank=True, choices=[('text', 'Text'), ('lines', 'Lines'), ('json', 'Json'), ('xml', 'Xml')], help_text='How to read what it prints. Empty only logs it.', max_length=5)),
                ('http_method', models.CharField(blank=True, choices=[('GET', 'GET'), ('HEAD', 'HEAD'), ('POST', 'POST'), ('PUT', 'PUT'), ('PATCH', 'PATCH'), ('DELETE', 'DELETE'), ('OPTIONS', 'OPTIONS')], help_text='Empty is POST with a body, and GET without.', max_length=7, verbose_name='method')),
                ('http_url', sluiceway.workflows.models.fields.Line(blank=True, help_text='Expressions may follow the host. Their values are escaped.', verbose_name='URL')),
                ('http_headers', sluiceway.workflows.models.fields.Texts(blank=True, help_text='One a line, as in Accept: text/plain.', null=True, verbose_name='headers')),
                ('http_json', sluiceway.workflows.models.fields.Data(blank=True, help_text='As YAML or JSON.', null=True, verbose_name='JSON body')),
                ('email_to', sluiceway.workflows.models.fields.Lines(blank=True, help_text='One address a line.', null=True, verbose_name='to')),
                ('email_cc', sluiceway.workflows.models.fields.Lines(blank=True, null=True, verbose_name='cc')),
                ('email_bcc', sluiceway.workflows.models.fields.Lines(blank=True, null=True, verbose_name='bcc')),
                ('email_from', sluiceway.workflows.models.fields.Line(blank=True, help_text="Empty uses the site's sender.", verbose_name='from')),
                ('email_subject', sluiceway.workflows.models.fields.Line(blank=True, verbose_name='subject')),
                ('email_body', sluiceway.workflows.models.fields.Text(blank=True, verbose_name='body')),
                ('copy_from', sluiceway.workflows.models.fields.Line(blank=True, help_text='A path or a URL.', verbose_name='from')),
                ('copy_to', sluiceway.workflows.models.fields.Line(blank=True, help_text='The file appears there only when it is whole.', verbose_name='to')),
                ('copy_overwrite', models.BooleanField(default=False, verbose_name='overwrite')),
                ('child_workflow', sluiceway.workflows.models.fields.Line(blank=True, help_text='The name of the workflow to start.')),
                ('wait', models.BooleanField(default=True, help_text='Wait for the child, and take its outputs.')),
                ('delay', sluiceway.workflows.models.fields.Line(blank=True, help_text='As in 90s or 1h30m, or an expression that gives seconds.')),
                ('signal', sluiceway.workflows.models.fields.Line(blank=True, help_text='The name of the signal to wait for.')),
                ('approval_message', sluiceway.workflows.models.fields.Text(blank=True, help_text='What the approver is asked.', verbose_name='message')),
                ('approval_group', sluiceway.workflows.models.fields.Line(blank=True, help_text='The user group whose members may decide.', verbose_name='group')),
                ('queue_type', models.ForeignKey(blank=True, help_text="Empty uses the workflow's, or else the default.", null=True, on_delete=django.db.models.deletion.PROTECT, related_name='transitions', to='sluiceway_queues.queuetype')),
                ('workflow', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='transitions', to='sluiceway_workflows.workflow')),
            ],
            options={
                'ordering': ['position', 'id'],
                'constraints': [models.UniqueConstraint(fields=('workflow', 'name'), name='sluiceway_transition_name', violation_error_message='The workflow has a transition of this name already.')],
            },
        ),
        migrations.CreateModel(
            name='SeenFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fingerprint', models.CharField(max_length=64)),
                ('path', models.TextField()),
                ('seen_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('workflow', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sluiceway_workflows.workflow')),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('workflow', 'fingerprint'), name='sluiceway_file_once')],
            },
        ),
        migrations.CreateModel(
            name='ArmedTrigger',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('cron', 'Cron'), ('event', 'Event'), ('model', 'Model'), ('file', 'File')], max_length=5)),
                ('subject', models.TextField()),
                ('definition', sluiceway.data.JSONText()),
                ('due_at', models.DateTimeField(null=True)),
                ('error', models.TextField(blank=True)),
                ('calendar', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='armed_triggers', to='sluiceway_queues.calendar')),
                ('workflow', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='armed_triggers', to='sluiceway_workflows.workflow')),
            ],
            options={
                'ordering': ['id'],
                'default_permissions': (),
                'indexes': [models.Index(fields=['kind'], name='sluiceway_armed_kind'), models.Index(fields=['due_at'], name='sluiceway_armed_due')],
            },
        ),
        migrations.AddConstraint(
            model_name='workflowversion',
            constraint=models.UniqueConstraint(fields=('workflow', 'number'), name='sluiceway_version_number'),
        ),
        migrations.AddConstraint(
            model_name='workflow',
            constraint=models.UniqueConstraint(fields=('client', 'name'), name='sluiceway_workflow_name'),
        ),
    ]
