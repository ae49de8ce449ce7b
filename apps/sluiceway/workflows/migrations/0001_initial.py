import django.db.models.deletion
import django.utils.timezone
import sluiceway.data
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
                ('stopped', models.BooleanField(default=False, editable=False)),
                ('keep_finished', models.DurationField(blank=True, help_text="Prune its finished processes after this long, not the engine's period.", null=True)),
                ('client', models.ForeignKey(default=1, on_delete=django.db.models.deletion.PROTECT, related_name='workflows', to='sluiceway_queues.client')),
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
                ('workflow', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='triggers', to='sluiceway_workflows.workflow')),
            ],
        ),
        migrations.CreateModel(
            name='Transition',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('call', 'Call'), ('command', 'Command'), ('script', 'Script'), ('http', 'Http'), ('email', 'Email'), ('copy', 'Copy'), ('workflow', 'Workflow'), ('delay', 'Delay'), ('signal', 'Signal'), ('approval', 'Approval')], max_length=10)),
                ('queue_type', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='transitions', to='sluiceway_queues.queuetype')),
                ('workflow', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='transitions', to='sluiceway_workflows.workflow')),
            ],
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
                ('name', models.CharField(max_length=100)),
                ('ciphertext', models.TextField(editable=False)),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('client', models.ForeignKey(default=1, on_delete=django.db.models.deletion.PROTECT, related_name='secrets', to='sluiceway_queues.client')),
            ],
            options={
                'ordering': ['name'],
                'constraints': [models.UniqueConstraint(fields=('client', 'name'), name='sluiceway_secret_name')],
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
