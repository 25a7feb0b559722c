# Korean
password: 비밀번호, 비번, 패스워드
pin: 인증번호, 인증 번호, 핀번호
other: 주문, 운송장, 송장, 회원, 예약, 아이디
number: 번호
payment: 카드, 결제
units: 자리, 글자
links: 는, 은, 가
fillers: 입니다, 예요, 이에요
changes: 변경, 바꿨, 바꾸, 설정
into: 를, 을
owners: 내, 제
asks_after: 를 입력, 를 알려, 가 뭐, 는 무엇, 가 무엇
