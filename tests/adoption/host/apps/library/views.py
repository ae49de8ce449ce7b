from rest_framework import generics, serializers

import sluiceway

from .models import Loan


class LoanSerializer(serializers.ModelSerializer):
    class Meta:
        model = Loan
        fields = ["id", "title", "reminded"]


class Loans(generics.ListCreateAPIView):
    queryset = Loan.objects.order_by("pk")
    serializer_class = LoanSerializer

    def perform_create(self, serializer):
        loan = serializer.save()
        sluiceway.start("reminder", {"loan": loan.pk})
        if loan.title == "Reference only":
            raise serializers.ValidationError("It cannot be lent.")
