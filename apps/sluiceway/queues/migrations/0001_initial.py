import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import sluiceway.data
import sluiceway.queues.models.alert
import sluiceway.queues.models.engine
import sluiceway.queues.validators
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Host',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('pid', models.PositiveIntegerField()),
                ('token', models.CharField(blank=True, max_length=32)),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expires_at', models.DateTimeField(null=True)),
                ('queue_names', sluiceway.data.JSONText(default=list)),
                ('max_workers', models.PositiveIntegerField(null=True)),
                ('draining', models.BooleanField(default=False)),
            ],
            options={
                'ordering': ['name', 'id'],
                'permissions': [('drain_host', 'Can drain a host, resume it and reload its workers')],
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='Client',
            fields=[
                ('number', models.PositiveIntegerField(primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=100, unique=True)),
                ('stopped', models.BooleanField(default=False, editable=False)),
                ('members', models.ManyToManyField(blank=True, related_name='sluiceway_clients', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['number'],
                'permissions': [('stop_client', 'Can stop and resume a client')],
                'default_permissions': ('add', 'change', 'view'),
            },
        ),
        migrations.CreateModel(
            name='Calendar',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('weekdays', models.CharField(blank=True, default='12345', max_length=7, validators=[sluiceway.queues.validators.validate_weekdays])),
                ('country', models.CharField(blank=True, help_text="A country's code, with a region's if you like: DE, or DE-BY.", max_length=10, verbose_name='without the holidays of')),
                ('included', models.TextField(blank=True, help_text='As 2027-12-24, one per line.', validators=[sluiceway.queues.validators.validate_dates], verbose_name='also these days')),
                ('excluded', models.TextField(blank=True, help_text='As 2027-12-24, one per line.', validators=[sluiceway.queues.validators.validate_dates], verbose_name='never these days')),
                ('client', models.ForeignKey(default=1, on_delete=django.db.models.deletion.PROTECT, related_name='calendars', to='sluiceway_queues.client')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Engine',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('installation', models.CharField(default=sluiceway.queues.models.engine.new_installation_id, editable=False, max_length=12)),
                ('revision', models.BigIntegerField(default=0, editable=False)),
                ('booked_vcores', models.PositiveIntegerField(default=64, help_text='A worker needs 4 vCores. A tenth of the booked vCores, and at least 4, are reserved.', validators=[django.core.validators.MaxValueValidator(1000000)], verbose_name='booked vCores')),
                ('process_limit', models.PositiveIntegerField(blank=True, help_text='How many processes may be admitted at once. Empty means no limit.', null=True, validators=[django.core.validators.MinValueValidator(1)])),
                ('workflows_disabled', models.BooleanField(default=False, help_text='New processes stay queued; admitted ones go on.', verbose_name='disable workflows')),
                ('promote_after', models.DurationField(blank=True, help_text='A process that has waited this long moves up one priority, as far as High.', null=True)),
                ('keep_finished', models.DurationField(blank=True, help_text='Finished processes are pruned after this long. Empty keeps them.', null=True)),
            ],
            options={
                'verbose_name': 'engine settings',
                'verbose_name_plural': 'engine settings',
                'permissions': [('kill_all_workers', 'Can kill the workers of every client'), ('cleanup', 'Can remove all queued and ready processes'), ('prune', 'Can prune finished processes')],
                'default_permissions': ('view', 'change'),
                'constraints': [models.CheckConstraint(condition=models.Q(('id', 1)), name='sluiceway_one_engine')],
            },
        ),
        migrations.CreateModel(
            name='Incident',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('needs_attention', 'Needs Attention'), ('long_wait', 'Long Wait'), ('no_worker', 'No Worker'), ('deadline', 'Deadline')], max_length=20)),
                ('subject', models.BigIntegerField()),
                ('seen_at', models.DateTimeField()),
                ('reported', models.BooleanField(default=False)),
                ('client', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sluiceway_queues.client')),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Leadership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('holder', models.CharField(blank=True, max_length=300)),
                ('epoch', models.BigIntegerField(default=0)),
                ('expires_at', models.DateTimeField(null=True)),
                ('generation', models.BigIntegerField(default=0)),
                ('last_action_id', models.BigIntegerField(default=0)),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.CheckConstraint(condition=models.Q(('id', 1)), name='sluiceway_one_leadership')],
            },
        ),
        migrations.CreateModel(
            name='QueueType',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('is_default', models.BooleanField(default=False, editable=False)),
                ('workers', models.PositiveIntegerField(default=1, help_text='Each runs one action at a time, and needs 4 vCores.', validators=[django.core.validators.MaxValueValidator(1000000)])),
                ('execution_priority', models.CharField(choices=[('oldest_action', 'Oldest executable action'), ('oldest_process', 'Executable actions of oldest process'), ('fair', 'Fair: keys in turn')], default='oldest_action', help_text='The order among actions whose processes have the same priority.', max_length=20)),
                ('max_slots', models.IntegerField(default=-1, help_text='-1 is no limit beyond the workers; 0 lets nothing start.', validators=[django.core.validators.MinValueValidator(-1), django.core.validators.MaxValueValidator(1000000)], verbose_name='max. slots')),
                ('priority', models.PositiveSmallIntegerField(default=200, help_text='1 (first) to 255. Orders the admission of workflows that run on this queue type.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(255)])),
                ('consider_ert', models.BooleanField(default=False, help_text='Keep back an action that, by its estimated runtime, would overrun a coming time window.', verbose_name='consider ERT')),
                ('exclusive', models.BooleanField(default=False, help_text='A lock that nothing may break: no second slot, no Ignore queue, no override.')),
                ('rate_limit', models.CharField(blank=True, help_text='Starts per period, as in 10/5s.', max_length=30, validators=[sluiceway.queues.validators.validate_rate])),
                ('max_per_key', models.PositiveIntegerField(blank=True, help_text='How many actions with the same key may run at once.', null=True, validators=[django.core.validators.MinValueValidator(1)])),
                ('timezone', models.CharField(default='UTC', help_text='Of the time windows.', max_length=64, validators=[sluiceway.queues.validators.validate_zone], verbose_name='time zone')),
                ('wait_alert_after', models.DurationField(blank=True, help_text='Raise an alert when an action has waited this long for a slot.', null=True)),
                ('stopped', models.BooleanField(default=False, editable=False)),
                ('modified_max_slots', models.IntegerField(editable=False, null=True)),
                ('modified_priority', models.PositiveSmallIntegerField(editable=False, null=True)),
                ('modified_until', models.DateTimeField(editable=False, null=True)),
                ('ranked_by', models.CharField(blank=True, editable=False, max_length=20)),
                ('deleted_at', models.DateTimeField(editable=False, null=True)),
                ('client', models.ForeignKey(default=1, on_delete=django.db.models.deletion.PROTECT, related_name='queue_types', to='sluiceway_queues.client')),
            ],
            options={
                'ordering': ['name'],
                'permissions': [('start_queuetype', 'Can start a queue'), ('stop_queuetype', 'Can stop a queue'), ('kill_queuetype', 'Can kill the workers of a queue type'), ('resize_queuetype', 'Can resize a queue type'), ('modify_queuetype', "Can modify a queue's slots and priority for a time"), ('export_queuetype', 'Can export queue types')],
            },
        ),
        migrations.CreateModel(
            name='Recipient',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('address', models.CharField(help_text='An email address, or the URL of a webhook, which is sent JSON.', max_length=2000, validators=[sluiceway.queues.models.alert.validate_address])),
                ('needs_attention', models.BooleanField(default=True, help_text='A process needs attention.')),
                ('long_wait', models.BooleanField(default=True, help_text="An action has waited for longer than its queue type's Wait alert after.")),
                ('no_worker', models.BooleanField(default=True, help_text='A queue type has no live worker.')),
                ('deadline', models.BooleanField(default=True, help_text="A process is forecast to miss its workflow's deadline, or has missed it.")),
                ('client', models.ForeignKey(default=1, on_delete=django.db.models.deletion.CASCADE, related_name='recipients', to='sluiceway_queues.client')),
            ],
            options={
                'verbose_name': 'alert recipient',
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('counts', sluiceway.data.JSONText(default=dict)),
                ('incidents', sluiceway.data.JSONText(default=list)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('pending', 'Pending'), ('delivered', 'Delivered'), ('failed', 'Failed')], default='pending', max_length=10)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('tried_at', models.DateTimeField(null=True)),
                ('due_at', models.DateTimeField(null=True)),
                ('error', models.TextField(blank=True)),
                ('client', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sluiceway_queues.client')),
                ('recipient', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='sluiceway_queues.recipient')),
            ],
            options={
                'default_permissions': ('view',),
            },
        ),
        migrations.CreateModel(
            name='TimeWindow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField(default=0, help_text='The first window that matches wins.')),
                ('opens', models.TimeField(verbose_name='from')),
                ('closes', models.TimeField(help_text='Exclusive. It may be on the next day.', verbose_name='to')),
                ('weekdays', models.CharField(default='1234567', max_length=7, validators=[sluiceway.queues.validators.validate_weekdays])),
                ('max_slots', models.IntegerField(default=-1, validators=[django.core.validators.MinValueValidator(-1), django.core.validators.MaxValueValidator(1000000)], verbose_name='max. slots')),
                ('priority', models.PositiveSmallIntegerField(blank=True, help_text="Empty keeps the queue type's.", null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(255)])),
                ('calendar', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='windows', to='sluiceway_queues.calendar')),
                ('queue_type', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='windows', to='sluiceway_queues.queuetype')),
            ],
            options={
                'ordering': ['position', 'id'],
                'default_permissions': (),
            },
        ),
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(choices=[('serving', 'Serving'), ('retiring', 'Retiring'), ('killed', 'Killed'), ('down', 'Down'), ('wanted', 'Wanted')], default='serving', max_length=10)),
                ('one_off', models.BooleanField(default=False)),
                ('pid', models.PositiveIntegerField(null=True)),
                ('born_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('host', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='seats', to='sluiceway_queues.host')),
                ('queue_type', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='seats', to='sluiceway_queues.queuetype')),
            ],
            options={
                'ordering': ['id'],
                'default_permissions': (),
            },
        ),
        migrations.AddConstraint(
            model_name='calendar',
            constraint=models.UniqueConstraint(fields=('client', 'name'), name='sluiceway_calendar_name'),
        ),
        migrations.AddConstraint(
            model_name='incident',
            constraint=models.UniqueConstraint(fields=('kind', 'subject'), name='sluiceway_incident_once'),
        ),
        migrations.AddConstraint(
            model_name='queuetype',
            constraint=models.UniqueConstraint(models.F('client'), django.db.models.functions.text.Lower('name'), condition=models.Q(('deleted_at', None)), name='sluiceway_queue_type_name', violation_error_message='A queue type of this name exists already.'),
        ),
        migrations.AddConstraint(
            model_name='queuetype',
            constraint=models.UniqueConstraint(condition=models.Q(('is_default', True)), fields=('client',), name='sluiceway_one_default_queue_type'),
        ),
        migrations.AddConstraint(
            model_name='queuetype',
            constraint=models.CheckConstraint(condition=models.Q(('is_default', False), ('deleted_at', None), _connector='OR'), name='sluiceway_default_stays'),
        ),
        migrations.AddConstraint(
            model_name='queuetype',
            constraint=models.CheckConstraint(condition=models.Q(('max_slots__gte', -1), ('priority__range', (1, 255))), name='sluiceway_queue_type_ranges'),
        ),
        migrations.AddConstraint(
            model_name='recipient',
            constraint=models.UniqueConstraint(fields=('client', 'name'), name='sluiceway_recipient_name'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(condition=models.Q(('state', 'pending')), fields=['id'], name='sluiceway_alert_pending'),
        ),
    ]
