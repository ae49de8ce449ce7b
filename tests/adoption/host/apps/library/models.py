from django.db import models


class Loan(models.Model):
    title = models.CharField(max_length=100)
    reminded = models.BooleanField(default=False)

    def __str__(self):
        return self.title
